/* The files of a part, joined. An input of odd size gets its checksums repaired. */
#include "format/container.h"
#include "format/decode/launches.h"
#include "format/files.h"
#include "racetape/events.h"
#include "racetape/reader.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/library/read_blocks.h"
#include "tests/support/files.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    MOST_SEGMENTS = 4,
};

static void repair_chunk(char *at, size_t size) {
    struct chunk_header header;
    memcpy(&header, at, sizeof header);
    if (header.magic != CHUNK_MAGIC || header.stored_size > size - sizeof header)
        return;
    header.checksum = XXH3_64bits(at + sizeof header, header.stored_size);
    header.header_checksum = HEADER_CHECKSUM(&header);
    memcpy(at, &header, sizeof header);
}

static void repair_segment(char *bytes, size_t size) {
    struct base_header base;
    if (size < sizeof base)
        return;
    memcpy(&base, bytes, sizeof base);
    base.segment.header_checksum = HEADER_CHECKSUM(&base.segment);
    if (base.segment.version == BASE_VERSION)
        base.header_checksum = HEADER_CHECKSUM(&base);
    memcpy(bytes, &base, sizeof base);
    for (size_t at = 0; at + sizeof(struct chunk_header) <= size; at++)
        repair_chunk(bytes + at, size - at);
}

static void write_segments(char *bytes, size_t size) {
    const uint64_t magic = SEGMENT_MAGIC;
    char *end = bytes + size;
    for (uint32_t number = 0; number < MOST_SEGMENTS; number++) {
        char *path = rt_segment_path(".", "part", number);
        char *next = bytes < end ? memmem(bytes + 1, (size_t)(end - bytes - 1), &magic, 8) : NULL;
        size_t length = (size_t)((next ? next : end) - bytes);
        if (size % 2)
            repair_segment(bytes, length);
        unlink(path);
        if (length)
            write_file(path, bytes, length);
        bytes += length;
        free(path);
    }
}

static void read_content(const struct rt_chunk *chunk, const uint8_t *content) {
    static struct rt_decoder decoder;
    struct rt_cursor cursor = {content, content + chunk->size};
    struct rt_record record;
    struct rt_packet packet;
    while (chunk->kind == RT_CHUNK_RECORDS && rt_next_record(&cursor, &record) == RT_OK)
        REQUIRE(rt_record_name(&record));
    rt_decoder_reset(&decoder);
    while (chunk->kind == RT_CHUNK_PACKETS && rt_next_packet(&cursor, &packet) == RT_OK) {
        rt_decoder_feed(&decoder, &packet);
        for (const struct rt_event *event; rt_next_event(&decoder, &event) == RT_OK;)
            REQUIRE(event->kind != RT_EVENT_ACCESS || event->shape.lanes);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enter_scratch_directory();
    mkdir("part", 0777);
    char *bytes = copy_of(data, size);
    write_segments(bytes, size);
    free(bytes);
    struct rt_trace *trace = NULL;
    if (rt_trace_open(".", &trace) != RT_OK)
        return 0;
    for (size_t i = 0; i < trace->parts->chunk_count; i++) {
        const struct rt_chunk *chunk = &trace->parts->chunks[i];
        uint8_t *content = malloc(chunk->size + !chunk->size);
        if (content && rt_read_chunk(trace, trace->parts, chunk, content) == RT_OK)
            read_content(chunk, content);
        free(content);
    }
    rt_trace_close(trace);
    decoding_limits = (struct decoding_limits){.predicted_warps = 1 << 11, .warp_events = 1 << 16};
    read_blocks(".", &(struct blocks_read){0});
    return 0;
}
