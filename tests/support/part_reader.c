#include "tests/support/part_reader.h"

#include <stdlib.h>

static void visit_chunk(const struct rt_chunk *chunk, const uint8_t *content,
                        struct part_visitor visitor) {
    struct rt_cursor cursor = {content, content + chunk->size};
    if (chunk->kind == RT_CHUNK_RECORDS && visitor.on_record)
        for (struct rt_record record; rt_next_record(&cursor, &record) == RT_OK;)
            visitor.on_record(visitor.context, &record);
    if (chunk->kind == RT_CHUNK_PACKETS && visitor.on_packet)
        for (struct rt_packet packet; rt_next_packet(&cursor, &packet) == RT_OK;)
            visitor.on_packet(visitor.context, &packet);
}

bool read_part(const struct rt_trace *trace, const struct rt_part *part,
               struct part_visitor visitor) {
    bool is_read = true;
    for (size_t i = 0; is_read && i < part->chunk_count; i++) {
        const struct rt_chunk *chunk = &part->chunks[i];
        uint8_t *content = malloc(chunk->size + 1);
        is_read = content && rt_read_chunk(trace, part, chunk, content) == RT_OK;
        if (is_read)
            visit_chunk(chunk, content, visitor);
        free(content);
    }
    return is_read;
}

bool read_first_part(const char *path, struct part_visitor visitor) {
    struct rt_trace *trace = NULL;
    bool is_read = rt_trace_open(path, &trace) == RT_OK && read_part(trace, trace->parts, visitor);
    rt_trace_close(trace);
    return is_read;
}
