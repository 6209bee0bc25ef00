#include "format/dropping.h"

#include "format/container.h"
#include "format/files.h"
#include "racetape/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct base {
    int file, error;
    uint64_t chunks;
    ZSTD_CCtx *zstd;
    struct open_chunk chunk;
    uint8_t *sealed;
};

static void end_chunk(struct base *base, enum rt_chunk_kind kind) {
    base->chunk.header.kind = kind;
    base->chunk.header.sequence = base->chunks++;
    size_t size = base->error ? 0 : rt_seal_chunk(base->zstd, &base->chunk, base->sealed);
    if (!base->error)
        base->error = size ? rt_write_all(base->file, base->sealed, size) : ENOMEM;
    base->chunk.header.size = 0;
}

static void add_record(void *context, const struct rt_record *record) {
    struct base *base = context;
    size_t size = rt_encoded_record_size(record);
    if (base->chunk.header.size + size > CHUNK_BYTES)
        end_chunk(base, RT_CHUNK_RECORDS);
    if (size > CHUNK_BYTES)
        base->error = EOVERFLOW;
    if (base->error)
        return;
    rt_encode_record(record, base->chunk.content + base->chunk.header.size);
    base->chunk.header.size += (uint32_t)size;
}

static int filter_chunk(const struct rt_trace *trace, const struct rt_chunk *chunk,
                        struct cutoff *cutoff) {
    uint8_t *content = malloc((size_t)chunk->size + 1);
    if (!content)
        return ENOMEM;
    enum rt_status status = rt_read_chunk(trace, trace->parts, chunk, content);
    struct rt_cursor cursor = {content, content + chunk->size};
    struct rt_record record;
    while (status == RT_OK && (status = rt_next_record(&cursor, &record)) == RT_OK)
        status = rt_cutoff_add(cutoff, &record) ? RT_OK : RT_SYSTEM;
    int error = status == RT_END ? 0 : status == RT_SYSTEM ? errno : ESTALE;
    free(content);
    return error;
}

/* The trace has only this part, up to the segment that is replaced. */
static void write_chunks(struct base *base, const struct rt_trace *trace, size_t tail_bytes) {
    const struct rt_part *part = trace->parts;
    struct cutoff cutoff = {0, tail_bytes, part->closed, add_record, base};
    for (size_t i = 0; i < part->chunk_count; i++)
        if (part->chunks[i].last_launch > cutoff.launch)
            cutoff.launch = part->chunks[i].last_launch;
    for (size_t i = 0; i < part->chunk_count && !base->error; i++) {
        const struct rt_chunk *chunk = &part->chunks[i];
        int error = chunk->kind == RT_CHUNK_RECORDS ? filter_chunk(trace, chunk, &cutoff) : 0;
        base->error = base->error ? base->error : error;
    }
    if (!rt_cutoff_end(&cutoff) && !base->error)
        base->error = ENOMEM;
    end_chunk(base, RT_CHUNK_RECORDS);
    if (part->closed)
        end_chunk(base, RT_CHUNK_END);
}

static int write_base(int file, const char *path, struct part_scan *scan, size_t tail_bytes) {
    struct base base = {file, .zstd = ZSTD_createCCtx(),
                        .chunk = {.content = malloc(CHUNK_BYTES), .run = scan->run},
                        .sealed = malloc(SEALED_BYTES)};
    struct base_header header = {rt_make_segment_header(BASE_VERSION, scan->last_segment), 0,
                                 scan->next_sequence};
    struct rt_trace trace = {strdup(path), &scan->part, 1};
    base.error =
        base.chunk.content && trace.path ? rt_write_all(file, &header, sizeof header) : ENOMEM;
    write_chunks(&base, &trace, tail_bytes);
    header.chunks = base.chunks;
    header.header_checksum = HEADER_CHECKSUM(&header);
    if (!base.error)
        base.error = lseek(file, 0, SEEK_SET) ? errno : rt_write_all(file, &header, sizeof header);
    free(trace.path);
    free(base.sealed);
    free(base.chunk.content);
    ZSTD_freeCCtx(base.zstd);
    return base.error;
}

/* mkstemp would hide the file from those who may read the other segments. */
static int create_temporary(const char *trace, const char *part, char **path) {
    for (unsigned attempt = 0;; attempt++) {
        if (asprintf(path, "%s/%s/" RT_PRIVATE_PREFIX "-%u", trace, part, attempt) < 0)
            return -1;
        int file = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file >= 0)
            return file;
        free(*path);
        if (errno != EEXIST)
            return -1;
    }
}

static int replace_segment(const char *trace, struct part_scan *scan, size_t tail_bytes) {
    char *temporary = NULL;
    int file = create_temporary(trace, scan->part.name, &temporary);
    if (file < 0)
        return errno;
    int error = write_base(file, trace, scan, tail_bytes);
    if (close(file) != 0 && !error)
        error = errno;
    char *path = rt_segment_path(trace, scan->part.name, scan->last_segment);
    if (!error && (!path || rename(temporary, path) != 0))
        error = errno;
    if (error)
        unlink(temporary);
    free(path);
    free(temporary);
    return error;
}

/* If they stayed, the caller would find no more room than before, and drop them again for ever. */
static int delete_before(const char *trace, const char *part, uint32_t base) {
    struct segment_list list;
    int error = rt_list_segments(trace, part, &list) ? 0 : errno;
    for (size_t i = 0; !error && i < list.count && list.numbers[i] < base; i++) {
        char *path = rt_segment_path(trace, part, list.numbers[i]);
        if (!path || (unlink(path) != 0 && !rt_has_vanished(errno)))
            error = errno;
        free(path);
    }
    free(list.numbers);
    return error;
}

/* A base must not hide damage, which may have cost tables. */
static bool is_sound(const struct part_scan *scan, uint32_t through) {
    return scan->part.name && scan->last_segment == through && !scan->part.missing_chunks &&
           !scan->part.skipped_bytes && !scan->part.mixes_runs;
}

int rt_drop_segments(const char *trace, const char *part, uint32_t through, size_t tail_bytes) {
    struct part_scan scan;
    enum rt_status status = rt_scan_part(trace, part, through, &scan);
    int error = status == RT_SYSTEM ? errno : ESTALE;
    if (status == RT_OK && is_sound(&scan, through))
        error = replace_segment(trace, &scan, tail_bytes);
    if (!error)
        error = delete_before(trace, part, through);
    rt_release_part(&scan.part);
    return rt_has_vanished(error) ? ESTALE : error;
}
