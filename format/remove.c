#include "racetape/writer.h"

#include "format/container.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum depth {
    DEPTH_TRACE,
    DEPTH_PART,
    DEPTH_SEGMENT,
};

/* Checks that `path` is what a trace has at this depth, and deletes it if `deleting`. */
/* NOLINTNEXTLINE(misc-no-recursion): three levels. */
static enum rt_status visit(const char *path, enum depth depth, bool deleting) {
    struct stat info;
    if (!path || lstat(path, &info) != 0)
        return RT_SYSTEM;
    if (depth == DEPTH_SEGMENT ? !S_ISREG(info.st_mode) : !S_ISDIR(info.st_mode))
        return RT_FOREIGN;
    struct dirent **entries = NULL;
    int count = depth == DEPTH_SEGMENT ? 0 : rt_list_directory(path, &entries);
    enum rt_status status = count < 0 ? RT_SYSTEM : RT_OK;
    for (int i = 0; i < count && status == RT_OK; i++) {
        uint32_t number = 0;
        char *child = rt_join_path(path, entries[i]->d_name);
        status = depth == DEPTH_PART && !rt_parse_segment_name(entries[i]->d_name, &number)
                     ? RT_FOREIGN
                     : visit(child, depth + 1, deleting);
        free(child);
    }
    rt_free_listing(entries, count);
    /* A hidden file keeps its directory, which readers pass over. */
    if (status == RT_OK && deleting && remove(path) != 0 && errno != ENOTEMPTY)
        return RT_SYSTEM;
    return status;
}

enum rt_status rt_trace_remove(const char *path) {
    enum rt_status status = visit(path, DEPTH_TRACE, false);
    return status == RT_OK ? visit(path, DEPTH_TRACE, true) : status;
}
