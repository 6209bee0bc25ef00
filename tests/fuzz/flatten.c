/* flatten TRACE: prints its first process as a flat trace. */
#include "racetape/reader.h"
#include "tests/fuzz/fuzzer.h"

#include <stdio.h>

static void print_chunks(const struct rt_trace *trace, const struct rt_part *part, uint32_t kind) {
    for (const struct rt_chunk *chunk = part->chunks; chunk < part->chunks + part->chunk_count;
         chunk++) {
        void *content = malloc(chunk->size + 1);
        REQUIRE(content && rt_read_chunk(trace, part, chunk, content) == RT_OK);
        if (chunk->kind == kind)
            fwrite(content, 1, chunk->size, stdout);
        free(content);
    }
}

int main(int argc, char **argv) {
    struct rt_trace *trace = NULL;
    REQUIRE(argc == 2 && rt_trace_open(argv[1], &trace) == RT_OK);
    const struct rt_part *part = trace->parts;
    while (part + 1 < trace->parts + trace->part_count && rt_is_run_part(part->name))
        part++;
    uint32_t record_bytes = 0;
    for (size_t i = 0; i < part->chunk_count; i++)
        record_bytes += part->chunks[i].kind == RT_CHUNK_RECORDS ? part->chunks[i].size : 0;
    fwrite(&record_bytes, sizeof record_bytes, 1, stdout);
    print_chunks(trace, part, RT_CHUNK_RECORDS);
    print_chunks(trace, part, RT_CHUNK_PACKETS);
    rt_trace_close(trace);
    return 0;
}
