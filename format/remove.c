/* Deletes a trace, and refuses to delete anything else. */
#include "racetape/writer.h"

#include "format/container.h"
#include "format/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum depth {
    DEPTH_TRACE,
    DEPTH_PART,
    DEPTH_SEGMENT,
};

static int is_private(const struct dirent *entry) {
    return strncmp(entry->d_name, RT_PRIVATE_PREFIX, strlen(RT_PRIVATE_PREFIX)) == 0;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place) {
    (void)info, (void)type, (void)place;
    return remove(path) == 0 || rt_has_vanished(errno) ? 0 : -1;
}

/* Another hidden file keeps its directory, which readers pass over. */
static enum rt_status remove_with_private_entries(const char *path) {
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_private, NULL);
    bool is_cleared = count >= 0 || errno == ENOTDIR;
    for (int i = 0; i < count && is_cleared; i++) {
        char *child = rt_join_path(path, entries[i]->d_name);
        is_cleared = child && (nftw(child, remove_entry, 2, FTW_DEPTH | FTW_PHYS) == 0 ||
                               errno == ENOTEMPTY || rt_has_vanished(errno));
        free(child);
    }
    rt_free_listing(entries, count);
    return is_cleared && (remove(path) == 0 || errno == ENOTEMPTY) ? RT_OK : RT_SYSTEM;
}

/* One segment with the magic number shows a trace, whose others may be damaged. */
struct evidence {
    bool has_own_file, has_other_file;
};

static enum rt_status examine_segment(const char *path, struct evidence *evidence) {
    uint64_t magic = SEGMENT_MAGIC;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t size = file < 0 ? -1 : read(file, &magic, sizeof magic);
    if (file >= 0)
        close(file);
    evidence->has_own_file |= size > 0 && magic == SEGMENT_MAGIC;
    evidence->has_other_file |= magic != SEGMENT_MAGIC;
    return size < 0 ? RT_SYSTEM : RT_OK;
}

/* Checks that `path` is what a trace has at this depth, and deletes its parts if it needs no
 * `evidence`. */
/* NOLINTNEXTLINE(misc-no-recursion): three levels. */
static enum rt_status visit(const char *path, enum depth depth, struct evidence *evidence) {
    struct stat info;
    if (!path || lstat(path, &info) != 0)
        return RT_SYSTEM;
    if (depth == DEPTH_SEGMENT ? !S_ISREG(info.st_mode) : !S_ISDIR(info.st_mode))
        return RT_FOREIGN;
    if (depth == DEPTH_SEGMENT && evidence)
        return evidence->has_own_file ? RT_OK : examine_segment(path, evidence);
    struct dirent **entries = NULL;
    int count = depth == DEPTH_SEGMENT ? 0 : rt_list_directory(path, &entries);
    enum rt_status status = count < 0 ? RT_SYSTEM : RT_OK;
    for (int i = 0; i < count && status == RT_OK; i++) {
        uint32_t number = 0;
        char *child = rt_join_path(path, entries[i]->d_name);
        status = depth == DEPTH_PART && !rt_parse_segment_name(entries[i]->d_name, &number)
                     ? RT_FOREIGN
                     : visit(child, depth + 1, evidence);
        free(child);
    }
    rt_free_listing(entries, count);
    return status == RT_OK && !evidence && depth != DEPTH_TRACE ? remove_with_private_entries(path)
                                                                : status;
}

enum rt_status rt_trace_may_be_removed(const char *path) {
    struct evidence evidence = {0};
    enum rt_status status = visit(path, DEPTH_TRACE, &evidence);
    return status == RT_OK && evidence.has_other_file && !evidence.has_own_file ? RT_FOREIGN
                                                                                : status;
}

enum rt_status rt_trace_remove_parts(const char *path) {
    enum rt_status status = rt_trace_may_be_removed(path);
    return status == RT_OK ? visit(path, DEPTH_TRACE, NULL) : status;
}

enum rt_status rt_trace_remove(const char *path) {
    enum rt_status status = rt_trace_remove_parts(path);
    return status == RT_OK ? remove_with_private_entries(path) : status;
}
