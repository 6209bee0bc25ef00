#include "format/quota.h"

#include "format/container.h"
#include "format/dropping.h"
#include "racetape/reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ENDS_BYTES = 512, /* Enough for the first and the last records of a part, which always fit. */
    SMALLEST_CHUNK = 4 << 10,
    LONGEST_TAIL = 4 << 20,
    CREDIT_SECONDS = 30,
    IDLE_SECONDS = 4 * CREDIT_SECONDS, /* Such a part has no credit, even if clocks disagree. */
    STALE_DROPS = 64, /* So many in a row tell of damage, not of other writers that were faster. */
    DROPPED_FRACTION = 8,
    EMPTY_FRAME_BYTES = 9,
};

/* How much space a part takes, and what could be dropped from it. */
struct part_usage {
    const char *name;
    uint64_t bytes, base_bytes;
    bool is_closed;
    time_t written_at;

    /* Its oldest segments, about an eighth of it: each drop has to copy the tables. */
    bool can_drop;
    uint32_t drop_through;
    struct timespec oldest;
};

struct usage {
    struct dirent **entries;
    struct part_usage *parts; /* One for each entry. */
    int count;
};

/* The size that the trace reaches if each writer uses one more share, and that share. */
struct demand {
    uint64_t bytes, share;
};

static bool ends_part(int file, off_t size) {
    struct chunk_header header;
    off_t offset = size - EMPTY_FRAME_BYTES - (off_t)(sizeof header + sizeof(struct run_tag));
    return pread(file, &header, sizeof header, offset) == sizeof header &&
           header.kind == RT_CHUNK_END && header.header_checksum == HEADER_CHECKSUM(&header);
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
    bool is_only_base = is_base && index == 0;
    part->bytes += (uint64_t)info.st_size;
    part->base_bytes = is_base ? (uint64_t)info.st_size : part->base_bytes;
    part->written_at = info.st_mtime;
    part->is_closed = is_last && ends_part(file, info.st_size);
    bool is_being_written = is_last && !part->is_closed;
    bool has_enough = part->can_drop && (is_last || index > list->count / DROPPED_FRACTION);
    if (is_only_base || is_being_written || (has_enough && !is_base))
        return;
    part->oldest = part->can_drop ? part->oldest : info.st_mtim;
    part->can_drop = true;
    part->drop_through = list->numbers[index];
}

/* What is gone or another user's is passed over, but a lack of resources must not look like free
 * space. */
static bool is_lack_of_resources(int error) {
    return error == ENOMEM || error == EMFILE || error == ENFILE;
}

/* Files are opened, not just looked at, since only that makes NFS ask its server. */
static bool measure_part(const char *trace, struct part_usage *part) {
    struct segment_list list;
    bool is_measured = rt_list_segments(trace, part->name, &list) || !is_lack_of_resources(errno);
    for (size_t i = 0; is_measured && i < list.count; i++) {
        int file = rt_open_segment(trace, part->name, list.numbers[i]);
        is_measured = file >= 0 || !is_lack_of_resources(errno);
        if (file < 0)
            continue;
        add_segment(part, file, &list, i);
        close(file);
    }
    free(list.numbers);
    return is_measured;
}

/* False with errno. release_usage is due even then. */
static bool measure_usage(const char *trace, struct usage *usage) {
    usage->count = rt_list_directory(trace, &usage->entries);
    usage->parts = usage->count < 0 ? NULL : calloc((size_t)usage->count + 1, sizeof *usage->parts);
    bool is_measured = usage->parts != NULL;
    for (int i = 0; is_measured && i < usage->count; i++) {
        usage->parts[i].name = usage->entries[i]->d_name;
        is_measured = measure_part(trace, &usage->parts[i]);
    }
    return is_measured;
}

static void release_usage(struct usage *usage) {
    rt_free_listing(usage->entries, usage->count);
    free(usage->parts);
}

/* Each writer looks at all segments once a share, so shares must not shrink too fast. */
static uint64_t share_of(struct rt_size_limit limit, uint64_t writers) {
    return limit.bytes / (writers < 2 ? 32 : writers < 8 ? 64 : 8 * writers);
}

static void fit_chunks(struct quota *quota, uint64_t share) {
    share = share < SMALLEST_CHUNK ? SMALLEST_CHUNK : share;
    quota->chunk_bytes = share < CHUNK_BYTES ? (size_t)share : CHUNK_BYTES;
}

void rt_quota_init(struct quota *quota, struct rt_size_limit limit) {
    *quota = (struct quota){limit, .credit = ENDS_BYTES / 2};
    fit_chunks(quota, limit.bytes ? share_of(limit, 1) : CHUNK_BYTES);
}

/* A process that was killed leaves its part open, and must not make the shares smaller forever. */
static bool has_share(const struct part_usage *part, const char *own) {
    return strcmp(part->name, own) == 0 || (!part->is_closed && !rt_is_run_part(part->name) &&
                                            time(NULL) - part->written_at < IDLE_SECONDS);
}

/* A base counts twice, since its successor is written beside it. */
static struct demand demand_of(const struct quota *quota, const struct usage *usage,
                               const char *own, size_t size) {
    uint64_t bytes = 0;
    uint64_t writers = 0;
    for (const struct part_usage *part = usage->parts; part < usage->parts + usage->count; part++) {
        bytes += part->bytes + (part->can_drop ? part->base_bytes : 0);
        bytes += part->is_closed ? 0 : ENDS_BYTES;
        writers += has_share(part, own);
    }
    uint64_t share = share_of(quota->limit, writers);
    /* The other writers' chunks may be as much larger than a share as this one. */
    return (struct demand){bytes + writers * (size > share ? size : share), share};
}

static bool is_older(struct timespec left, struct timespec right) {
    return left.tv_sec != right.tv_sec ? left.tv_sec < right.tv_sec : left.tv_nsec < right.tv_nsec;
}

/* The part with the oldest work, but for open ones that are smaller than `least`. */
static const struct part_usage *oldest_part(const struct usage *usage, const char *own,
                                            uint64_t least) {
    const struct part_usage *oldest = NULL;
    for (const struct part_usage *part = usage->parts; part < usage->parts + usage->count; part++)
        if (part->can_drop && !rt_is_run_part(part->name) &&
            (part->is_closed || part->bytes >= least || strcmp(part->name, own) == 0) &&
            (!oldest || is_older(part->oldest, oldest->oldest)))
            oldest = part;
    return oldest;
}

/* A process that has gone quiet, perhaps hung, keeps as much as a busy one. */
static const struct part_usage *choose_victim(const struct usage *usage, const char *own) {
    uint64_t own_bytes = 0;
    for (const struct part_usage *part = usage->parts; part < usage->parts + usage->count; part++)
        own_bytes = strcmp(part->name, own) == 0 ? part->bytes : own_bytes;
    const struct part_usage *victim = oldest_part(usage, own, own_bytes + own_bytes / 4);
    return victim ? victim : oldest_part(usage, own, 0);
}

/* EAGAIN after a drop. */
static int take_share(struct quota *quota, const struct segments *segments,
                      const struct usage *usage, size_t size) {
    struct demand demand = demand_of(quota, usage, segments->part, size);
    if (demand.bytes <= quota->limit.bytes) {
        quota->credit = demand.share > size ? demand.share - size : 0;
        quota->share = demand.share;
        quota->parts = usage->count;
        quota->granted_at = quota->counted_at = time(NULL);
        fit_chunks(quota, demand.share);
        return 0;
    }
    const struct part_usage *victim =
        quota->limit.keeps_last ? choose_victim(usage, segments->part) : NULL;
    if (!victim)
        return QUOTA_SPENT;
    size_t tail = 2 * demand.share < LONGEST_TAIL ? (size_t)(2 * demand.share) : LONGEST_TAIL;
    int error = rt_drop_segments(segments->trace, victim->name, victim->drop_through, tail);
    return error ? error : EAGAIN;
}

static int renew(struct quota *quota, struct segments *segments, size_t size) {
    bool is_filled =
        segments->file_bytes > ENDS_BYTES && segments->file_bytes + size > quota->share;
    int error = is_filled ? rt_segments_begin_next(segments) : 0;
    if (error)
        return error;
    for (unsigned stale = 0; stale < STALE_DROPS; stale = error == ESTALE ? stale + 1 : 0) {
        struct usage usage;
        error = measure_usage(segments->trace, &usage) ? take_share(quota, segments, &usage, size)
                                                       : errno;
        release_usage(&usage);
        if (error != EAGAIN && error != ESTALE)
            return error;
    }
    return QUOTA_SPENT;
}

/* More parts make each share smaller. */
static bool is_share_outdated(struct quota *quota, const char *trace) {
    time_t now = time(NULL);
    if (!quota->parts || now == quota->counted_at)
        return false;
    quota->counted_at = now;
    struct dirent **entries = NULL;
    int count = rt_list_directory(trace, &entries);
    rt_free_listing(entries, count);
    return count > quota->parts || now - quota->granted_at > CREDIT_SECONDS;
}

int rt_quota_take(struct quota *quota, struct segments *segments, size_t size) {
    if (!quota->limit.bytes)
        return 0;
    if (size > quota->credit || is_share_outdated(quota, segments->trace))
        return renew(quota, segments, size);
    quota->credit -= size;
    return 0;
}
