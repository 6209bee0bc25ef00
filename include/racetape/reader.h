/* Reading a trace. Opening it scans the chunk headers; chunks can then be read in any order, from
 * any number of threads. It may still be written to: a chunk that has been dropped since fails to
 * read. */
#ifndef RACETAPE_READER_H
#define RACETAPE_READER_H

#include "racetape/records.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The part that the launcher writes. Where several share a trace, each adds a dash and more. */
#define RT_RUN_PART "run"

/* Every other part belongs to a process. */
bool rt_is_run_part(const char *name);

enum rt_chunk_kind {
    RT_CHUNK_RECORDS = 1,
    RT_CHUNK_PACKETS = 2,
    RT_CHUNK_END = 3,
};

struct rt_chunk {
    uint32_t kind; /* Readers skip a kind that they do not know. */
    uint32_t size, stored_size;
    uint32_t first_launch, last_launch; /* Bound the launches of its packets. */
    uint32_t segment;
    uint64_t offset; /* Of its stored bytes. */
    uint64_t checksum;
};

struct rt_part {
    char *name;
    struct rt_chunk *chunks;
    size_t chunk_count;
    uint64_t stored_bytes;
    uint64_t missing_chunks; /* Between those that were found. */
    uint64_t skipped_bytes;  /* That belong to no chunk. */
    bool closed;
    bool mixes_runs; /* Not all of it bears the mark of the trace's run. Then it is not closed. */
};

/* The run is whole if the run part is there and closed, its exit record counts the other parts,
 * and each of those is closed, misses and skips nothing, and reads without error. */
struct rt_trace {
    char *path;
    struct rt_part *parts; /* Sorted by name. */
    size_t part_count;
};

enum rt_status rt_trace_open(const char *path, struct rt_trace **trace);
void rt_trace_close(struct rt_trace *trace);

/* Verifies and decompresses a chunk into `content`, which has room for chunk->size bytes. */
enum rt_status rt_read_chunk(const struct rt_trace *trace, const struct rt_part *part,
                             const struct rt_chunk *chunk, void *content);

#ifdef __cplusplus
}
#endif

#endif
