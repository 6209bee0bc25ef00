/* reread_sources FROM TO: copies a sample's process into the trace TO, with the source that the
 * recorder's code finds for its frames now. Their files are sought in the current directory. */
#include "analyzer/base/memory.h"
#include "racetape/reader.h"
#include "recorder/inject/output.h"
#include "recorder/inject/sources.h"

#include <string.h>

static void copy_records(const uint8_t *content, size_t size) {
    struct rt_cursor cursor = {content, content + size};
    for (struct rt_record record; rt_next_record(&cursor, &record) == RT_OK;) {
        if (record.kind == RT_RECORD_FRAME && *record.frame.text) {
            record.frame.file = basename(record.frame.file);
            record.frame.text = NULL;
            add_source(&record.frame, 0);
        }
        if (record.kind != RT_RECORD_EXCERPT)
            output_record(&record);
    }
}

static bool copy_part(const struct rt_trace *trace, const struct rt_part *part) {
    bool is_read = true;
    for (const struct rt_chunk *chunk = part->chunks;
         is_read && chunk < part->chunks + part->chunk_count; chunk++) {
        void *content = zeroed(chunk->size, 1);
        is_read = rt_read_chunk(trace, part, chunk, content) == RT_OK;
        if (is_read && chunk->kind == RT_CHUNK_RECORDS)
            copy_records(content, chunk->size);
        else if (is_read && chunk->kind == RT_CHUNK_PACKETS)
            output_packets(content, chunk->size / sizeof(uint64_t));
        discard(content);
    }
    return is_read;
}

int main(int argc, char **argv) {
    struct rt_trace *trace = NULL;
    if (argc != 3 || !output_open(argv[2]) || rt_trace_open(argv[1], &trace) != RT_OK)
        return 2;
    bool is_copied = true;
    for (size_t i = 0; i < trace->part_count; i++)
        is_copied &= rt_is_run_part(trace->parts[i].name) || copy_part(trace, &trace->parts[i]);
    output_close();
    rt_trace_close(trace);
    return is_copied ? 0 : 2;
}
