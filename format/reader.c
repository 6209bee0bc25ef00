/* Opens a trace, and reads its chunks. */
#include "racetape/reader.h"

#include "format/files.h"
#include "support/vector.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>
#include <zstd_errors.h>

struct found_parts {
    VECTOR(struct rt_part) list;
    bool has_run;
    uint64_t run; /* Of the first part with a chunk. */
};

/* Adds the part if `name` is a directory with segments. */
static enum rt_status add_part(struct found_parts *parts, const char *trace, const char *name) {
    if (!TRY_RESERVE(parts->list, parts->list.count + 1))
        return RT_SYSTEM;
    struct part_scan scan;
    enum rt_status status = rt_scan_part(trace, name, UINT32_MAX, &scan);
    if (scan.part.chunk_count) {
        parts->run = parts->has_run ? parts->run : scan.run;
        parts->has_run = true;
        scan.part.mixes_runs |= scan.run != parts->run;
        scan.part.closed &= !scan.part.mixes_runs;
    }
    if (scan.part.name)
        parts->list.items[parts->list.count++] = scan.part;
    return status;
}

static enum rt_status add_parts(struct found_parts *parts, const char *trace, bool of_launchers) {
    struct dirent **entries = NULL;
    int count = rt_list_directory(trace, &entries);
    if (count < 0)
        return errno == ENOTDIR ? RT_FOREIGN : RT_SYSTEM;
    enum rt_status status = count ? RT_OK : RT_EMPTY;
    for (int i = 0; i < count && status == RT_OK; i++)
        if (rt_is_run_part(entries[i]->d_name) == of_launchers)
            status = add_part(parts, trace, entries[i]->d_name);
    rt_free_listing(entries, count);
    return status;
}

static int compare_parts(const void *left, const void *right) {
    return strverscmp(((const struct rt_part *)left)->name, ((const struct rt_part *)right)->name);
}

/* Run parts are scanned first. If one is closed, its processes had ended before their scan. */
enum rt_status rt_trace_open(const char *path, struct rt_trace **trace) {
    *trace = NULL;
    struct rt_trace *opened = calloc(1, sizeof *opened);
    if (!opened)
        return RT_SYSTEM;
    opened->path = strdup(path);
    struct found_parts parts = {0};
    enum rt_status status = opened->path ? add_parts(&parts, path, true) : RT_SYSTEM;
    if (status == RT_OK)
        status = add_parts(&parts, path, false);
    SORT(parts.list, compare_parts);
    opened->parts = parts.list.items;
    opened->part_count = parts.list.count;
    if (status != RT_OK || opened->part_count == 0) {
        rt_trace_close(opened);
        return status == RT_OK ? RT_FOREIGN : status;
    }
    *trace = opened;
    return RT_OK;
}

void rt_trace_close(struct rt_trace *trace) {
    if (!trace)
        return;
    for (size_t i = 0; i < trace->part_count; i++)
        rt_release_part(&trace->parts[i]);
    discard(trace->parts);
    free(trace->path);
    free(trace);
}

static enum rt_status decompress(const struct rt_chunk *chunk, const void *stored, void *content) {
    size_t size = ZSTD_decompress(content, chunk->size, stored, chunk->stored_size);
    if (ZSTD_getErrorCode(size) != ZSTD_error_memory_allocation)
        return size == chunk->size ? RT_OK : RT_CORRUPT;
    errno = ENOMEM;
    return RT_SYSTEM;
}

enum rt_status rt_read_chunk(const struct rt_trace *trace, const struct rt_part *part,
                             const struct rt_chunk *chunk, void *content) {
    int file = rt_open_segment(trace->path, part->name, chunk->segment);
    if (file < 0)
        return RT_SYSTEM;
    void *stored = malloc((size_t)chunk->stored_size + 1);
    ssize_t size = stored ? pread(file, stored, chunk->stored_size, (off_t)chunk->offset) : -1;
    enum rt_status status = size < 0 ? RT_SYSTEM : RT_CORRUPT;
    if (size == (ssize_t)chunk->stored_size &&
        XXH3_64bits(stored, chunk->stored_size) == chunk->checksum)
        status = decompress(chunk, stored, content);
    free(stored);
    close(file);
    return status;
}
