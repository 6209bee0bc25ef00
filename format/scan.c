/* A chunk counts if its header checksum holds, it lies whole in its file, and its sequence number
 * is higher than the last. Anything else is skipped up to the next such chunk, and counted. A base
 * replaces all segments before it, so what was found in those is discarded.
 *
 * The first chunk that names a run decides the part's, and chunks of other runs are skipped. */
#include "format/container.h"
#include "format/files.h"
#include "support/vector.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum {
    SEARCH_WINDOW_BYTES = 16384,
    LISTING_ATTEMPTS = 8,
};

struct scan {
    struct rt_part *part;
    VECTOR(struct rt_chunk) chunks; /* The part gets them at the end. */
    uint64_t next_sequence;
    uint64_t run;
    bool has_segments, has_untagged_chunk;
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
           header->header_checksum == HEADER_CHECKSUM(header) &&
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

/* 0 without a sound tag. */
static uint64_t run_of_chunk(const struct scan *scan, const struct chunk_header *header,
                             uint64_t offset) {
    struct run_tag tag;
    bool has_tag = header->stored_size >= sizeof tag &&
                   read_at(scan->file, &tag, sizeof tag,
                           offset + sizeof *header + header->stored_size - sizeof tag) &&
                   tag.magic == TAG_MAGIC && tag.header_checksum == HEADER_CHECKSUM(&tag);
    return has_tag ? tag.run : 0;
}

static enum rt_status add_chunk(struct scan *scan, const struct chunk_header *header,
                                uint64_t offset) {
    struct rt_part *part = scan->part;
    if (header->size > MAX_CHUNK_BYTES || header->stored_size > ZSTD_compressBound(MAX_CHUNK_BYTES))
        return RT_OVER_LIMIT;
    uint64_t run = run_of_chunk(scan, header, offset);
    scan->run = scan->run ? scan->run : run;
    scan->has_untagged_chunk |= !run;
    part->mixes_runs |= scan->run && (scan->has_untagged_chunk || run != scan->run);
    if (run && run != scan->run)
        return RT_OK;
    const struct rt_chunk chunk = {
        .kind = header->kind,
        .size = header->size,
        .stored_size = header->stored_size,
        .first_launch = header->first_launch,
        .last_launch = header->last_launch,
        .segment = scan->segment,
        .offset = offset + sizeof *header,
        .checksum = header->checksum,
    };
    if (!TRY_PUSH(scan->chunks, chunk))
        return RT_SYSTEM;
    part->missing_chunks += header->sequence - scan->next_sequence;
    part->closed = header->kind == RT_CHUNK_END;
    scan->next_sequence = header->sequence + 1;
    return RT_OK;
}

static enum rt_status scan_chunks(struct scan *scan, uint64_t offset) {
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

static enum rt_status scan_base(struct scan *scan, const struct base_header *base) {
    struct rt_part *part = scan->part;
    *part = (struct rt_part){part->name, .stored_bytes = part->stored_bytes};
    scan->chunks.count = 0;
    scan->run = 0;
    scan->has_untagged_chunk = false;
    scan->next_sequence = 0;
    enum rt_status status = scan_chunks(scan, sizeof *base);
    if (scan->next_sequence < base->chunks)
        part->missing_chunks += base->chunks - scan->next_sequence;
    scan->next_sequence = base->next_sequence;
    return status;
}

static enum rt_status scan_open_segment(struct scan *scan) {
    struct base_header base;
    const struct segment_header *header = &base.segment;
    if (!read_at(scan->file, &base.segment, sizeof *header, 0) || header->magic != SEGMENT_MAGIC ||
        header->header_checksum != HEADER_CHECKSUM(header))
        return scan_chunks(scan, 0);
    if (header->version > FORMAT_VERSION)
        return RT_TOO_NEW;
    return rt_read_base_header(scan->file, &base) ? scan_base(scan, &base)
                                                  : scan_chunks(scan, sizeof *header);
}

/* RT_END if there is none. Whether it was lost or dropped, those after it will tell. */
static enum rt_status scan_segment(const char *trace, struct scan *scan, uint32_t number) {
    scan->file = rt_open_segment(trace, scan->part->name, number);
    if (scan->file < 0)
        return rt_has_vanished(errno) ? RT_END : RT_SYSTEM;
    struct stat info;
    enum rt_status status = RT_SYSTEM;
    if (fstat(scan->file, &info) == 0) {
        scan->has_segments = true;
        scan->segment = number;
        scan->file_size = (uint64_t)info.st_size;
        scan->part->stored_bytes += scan->file_size;
        status = scan_open_segment(scan);
    }
    close(scan->file);
    return status;
}

/* A listing may lack a file that was made or replaced during it, so the gaps are tried too. */
static enum rt_status scan_listed(const char *trace, struct scan *scan,
                                  const struct segment_list *list, uint32_t through) {
    enum rt_status status = RT_END;
    for (size_t i = 0; i < list->count && list->numbers[i] <= through; i++) {
        uint32_t number = list->numbers[i];
        uint32_t next = i + 1 < list->count ? list->numbers[i + 1] : 0;
        do
            status = scan_segment(trace, scan, number++);
        while (status == RT_OK && number < next && number <= through);
        if (status != RT_OK && status != RT_END)
            break;
    }
    return status;
}

/* RT_END if segments are missing, which may only mean that the listing is out of date. */
static enum rt_status scan_once(const char *trace, struct scan *scan, uint32_t through) {
    struct segment_list list;
    if (!rt_list_segments(trace, scan->part->name, &list))
        return errno == ENOTDIR || rt_has_vanished(errno) ? RT_OK : RT_SYSTEM;
    enum rt_status status = list.count ? scan_listed(trace, scan, &list, through) : RT_OK;
    free(list.numbers);
    return status == RT_OK && scan->part->missing_chunks ? RT_END : status;
}

enum rt_status rt_scan_part(const char *trace, const char *name, uint32_t through,
                            struct part_scan *result) {
    *result = (struct part_scan){0};
    struct scan scan = {.part = &result->part};
    enum rt_status status = RT_END;
    for (unsigned attempt = 0; status == RT_END && attempt < LISTING_ATTEMPTS; attempt++) {
        rt_release_part(scan.part);
        scan = (struct scan){.part = scan.part};
        scan.part->name = strdup(name);
        status = scan.part->name ? scan_once(trace, &scan, through) : RT_SYSTEM;
        scan.part->chunks = scan.chunks.items;
        scan.part->chunk_count = scan.chunks.count;
    }
    if (!scan.has_segments)
        rt_release_part(scan.part);
    result->last_segment = scan.segment;
    result->run = scan.run;
    result->next_sequence = scan.next_sequence;
    return status == RT_END ? RT_OK : status;
}

void rt_release_part(struct rt_part *part) {
    free(part->name);
    discard(part->chunks);
    memset(part, 0, sizeof *part);
}
