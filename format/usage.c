/* Files are opened, not just looked at, since only that makes NFS ask its server. */
#include "format/usage.h"

#include "format/container.h"
#include "format/files.h"
#include "format/scan.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DROPPED_FRACTION = 8,
    EMPTY_FRAME_BYTES = 9,
};

static bool ends_part(int file, off_t size) {
    struct chunk_header header;
    off_t offset = size - EMPTY_FRAME_BYTES - (off_t)sizeof header;
    return pread(file, &header, sizeof header, offset) == sizeof header &&
           header.kind == RT_CHUNK_END &&
           header.header_checksum == rt_chunk_header_checksum(&header);
}

static void add_segment(struct part_usage *part, int file, const struct segment_list *list,
                        size_t index) {
    struct stat info;
    struct base_header base;
    if (fstat(file, &info) != 0)
        return;
    bool is_last = index + 1 == list->count;
    bool is_base = rt_read_base_header(file, &base);
    /* A base that is not first tells of a drop that was interrupted, and is worth repeating. */
    bool is_spent = is_base && index == 0;
    part->bytes += (uint64_t)info.st_size;
    part->base_bytes = is_base ? (uint64_t)info.st_size : part->base_bytes;
    part->written_at = info.st_mtime;
    part->is_closed = is_last && ends_part(file, info.st_size);
    bool is_being_written = is_last && !part->is_closed;
    bool has_enough = part->can_drop && (is_last || index > list->count / DROPPED_FRACTION);
    if (is_spent || is_being_written || (has_enough && !is_base))
        return;
    part->oldest = part->can_drop ? part->oldest : info.st_mtim;
    part->can_drop = true;
    part->drop_through = list->numbers[index];
}

/* What is gone or another user's is passed over, but a lack of means must not look like room. */
static bool is_lack_of_means(int error) {
    return error == ENOMEM || error == EMFILE || error == ENFILE;
}

static bool measure_part(const char *trace, struct part_usage *part) {
    struct segment_list list;
    bool is_measured = rt_list_segments(trace, part->name, &list) || !is_lack_of_means(errno);
    for (size_t i = 0; is_measured && i < list.count; i++) {
        int file = rt_open_segment(trace, part->name, list.numbers[i]);
        is_measured = file >= 0 || !is_lack_of_means(errno);
        if (file < 0)
            continue;
        add_segment(part, file, &list, i);
        close(file);
    }
    free(list.numbers);
    return is_measured;
}

bool rt_usage_measure(const char *trace, struct usage *usage) {
    usage->count = rt_list_directory(trace, &usage->entries);
    usage->parts = usage->count < 0 ? NULL : calloc((size_t)usage->count + 1, sizeof *usage->parts);
    bool is_measured = usage->parts != NULL;
    for (int i = 0; is_measured && i < usage->count; i++) {
        usage->parts[i].name = usage->entries[i]->d_name;
        is_measured = measure_part(trace, &usage->parts[i]);
    }
    return is_measured;
}

void rt_usage_release(struct usage *usage) {
    rt_free_listing(usage->entries, usage->count);
    free(usage->parts);
}
