/* A chunk counts if its header checksum holds, it lies whole in its file, and its sequence number
 * is higher than the last. Anything else is skipped up to the next such chunk, and counted. */
#include "racetape/reader.h"

#include "format/container.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

enum {
    SEARCH_WINDOW_BYTES = 16384,
};

struct scan {
    struct rt_part *part;
    size_t chunk_capacity;
    uint64_t next_sequence;
    bool recognised;
    int file;
    uint32_t segment;
    uint64_t file_size;
};

static bool read_at(int file, void *out, size_t size, uint64_t offset) {
    return pread(file, out, size, (off_t)offset) == (ssize_t)size;
}

static bool read_chunk_header(const struct scan *scan, uint64_t offset,
                              struct chunk_header *header) {
    return read_at(scan->file, header, sizeof *header, offset) && header->magic == CHUNK_MAGIC &&
           header->header_checksum == rt_chunk_header_checksum(header) &&
           header->sequence >= scan->next_sequence &&
           offset + sizeof *header + header->stored_size <= scan->file_size;
}

/* The next place after `offset` at which a chunk may start. */
static uint64_t find_magic(const struct scan *scan, uint64_t offset) {
    const uint32_t magic = CHUNK_MAGIC;
    char window[SEARCH_WINDOW_BYTES];
    for (offset++;; offset += sizeof window - sizeof magic) {
        ssize_t size = pread(scan->file, window, sizeof window, (off_t)offset);
        if (size < (ssize_t)sizeof(struct chunk_header))
            return scan->file_size;
        const char *found = memmem(window, (size_t)size, &magic, sizeof magic);
        if (found)
            return offset + (uint64_t)(found - window);
    }
}

static enum rt_status add_chunk(struct scan *scan, const struct chunk_header *header,
                                uint64_t offset) {
    struct rt_part *part = scan->part;
    if (header->size > MAX_CHUNK_BYTES || header->stored_size > ZSTD_compressBound(MAX_CHUNK_BYTES))
        return RT_OVER_LIMIT;
    if (part->chunk_count == scan->chunk_capacity) {
        scan->chunk_capacity = 2 * scan->chunk_capacity + 8;
        struct rt_chunk *grown = reallocarray(part->chunks, scan->chunk_capacity, sizeof *grown);
        if (!grown)
            return RT_SYSTEM;
        part->chunks = grown;
    }
    part->chunks[part->chunk_count++] = (struct rt_chunk){
        .kind = header->kind,
        .size = header->size,
        .stored_size = header->stored_size,
        .first_launch = header->first_launch,
        .last_launch = header->last_launch,
        .segment = scan->segment,
        .offset = offset + sizeof *header,
        .checksum = header->checksum,
    };
    part->missing_chunks += header->sequence - scan->next_sequence;
    part->closed = header->kind == RT_CHUNK_END;
    scan->next_sequence = header->sequence + 1;
    return RT_OK;
}

static enum rt_status scan_open_segment(struct scan *scan) {
    struct segment_header segment;
    uint64_t offset = 0;
    if (read_at(scan->file, &segment, sizeof segment, 0) && segment.magic == SEGMENT_MAGIC &&
        segment.header_checksum == rt_segment_header_checksum(&segment)) {
        if (segment.version > FORMAT_VERSION)
            return RT_TOO_NEW;
        offset = sizeof segment;
    }
    while (offset < scan->file_size) {
        struct chunk_header header;
        if (!read_chunk_header(scan, offset, &header)) {
            uint64_t next = find_magic(scan, offset);
            scan->part->skipped_bytes += next - offset;
            offset = next;
            continue;
        }
        enum rt_status status = add_chunk(scan, &header, offset);
        if (status != RT_OK)
            return status;
        offset += sizeof header + header.stored_size;
    }
    return RT_OK;
}

static int open_segment(const struct rt_trace *trace, const struct rt_part *part, uint32_t number) {
    char *path = rt_segment_path(trace->path, part->name, number);
    int file = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    free(path);
    return file;
}

static enum rt_status scan_segment(const struct rt_trace *trace, struct scan *scan) {
    scan->file = open_segment(trace, scan->part, scan->segment);
    if (scan->file < 0)
        return RT_SYSTEM;
    struct stat info;
    enum rt_status status = RT_SYSTEM;
    if (fstat(scan->file, &info) == 0) {
        scan->recognised = true;
        scan->file_size = (uint64_t)info.st_size;
        scan->part->stored_bytes += scan->file_size;
        status = scan_open_segment(scan);
    }
    close(scan->file);
    return status;
}

/* Adds the part if `name` is a directory with segments. */
static enum rt_status scan_part(struct rt_trace *trace, const char *name) {
    char *path = rt_join_path(trace->path, name);
    struct dirent **entries = NULL;
    int count = rt_list_directory(path, &entries);
    free(path);
    if (count < 0)
        return errno == ENOTDIR ? RT_OK : RT_SYSTEM;
    struct scan scan = {.part = &trace->parts[trace->part_count++]};
    *scan.part = (struct rt_part){.name = strdup(name)};
    enum rt_status status = scan.part->name ? RT_OK : RT_SYSTEM;
    for (int i = 0; i < count && status == RT_OK; i++)
        if (rt_parse_segment_name(entries[i]->d_name, &scan.segment))
            status = scan_segment(trace, &scan);
    rt_free_listing(entries, count);
    if (!scan.recognised)
        free(trace->parts[--trace->part_count].name);
    return status;
}

enum rt_status rt_trace_open(const char *path, struct rt_trace **trace) {
    *trace = NULL;
    struct dirent **entries = NULL;
    int count = rt_list_directory(path, &entries);
    if (count < 0)
        return errno == ENOTDIR ? RT_FOREIGN : RT_SYSTEM;
    enum rt_status status = RT_SYSTEM;
    struct rt_trace *opened = calloc(1, sizeof *opened);
    if (!opened)
        goto done;
    opened->path = strdup(path);
    opened->parts = calloc((size_t)count + 1, sizeof *opened->parts);
    if (!opened->path || !opened->parts)
        goto done;
    status = count ? RT_OK : RT_EMPTY;
    for (int i = 0; i < count && status == RT_OK; i++)
        status = scan_part(opened, entries[i]->d_name);
    if (status == RT_OK && opened->part_count == 0)
        status = RT_FOREIGN;
done:
    rt_free_listing(entries, count);
    if (status == RT_OK)
        *trace = opened;
    else
        rt_trace_close(opened);
    return status;
}

void rt_trace_close(struct rt_trace *trace) {
    if (!trace)
        return;
    for (size_t i = 0; i < trace->part_count; i++) {
        free(trace->parts[i].name);
        free(trace->parts[i].chunks);
    }
    free(trace->parts);
    free(trace->path);
    free(trace);
}

enum rt_status rt_read_chunk(const struct rt_trace *trace, const struct rt_part *part,
                             const struct rt_chunk *chunk, void *content) {
    int file = open_segment(trace, part, chunk->segment);
    if (file < 0)
        return RT_SYSTEM;
    void *stored = malloc((size_t)chunk->stored_size + 1);
    ssize_t size = stored ? pread(file, stored, chunk->stored_size, (off_t)chunk->offset) : -1;
    enum rt_status status = size < 0 ? RT_SYSTEM : RT_CORRUPT;
    if (size == (ssize_t)chunk->stored_size &&
        XXH3_64bits(stored, chunk->stored_size) == chunk->checksum &&
        ZSTD_decompress(content, chunk->size, stored, chunk->stored_size) == chunk->size)
        status = RT_OK;
    free(stored);
    close(file);
    return status;
}
