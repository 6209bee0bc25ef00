#include "recorder/launcher/earlier_trace.h"

#include "format/files.h"
#include "racetape/writer.h"
#include "support/message.h"
#include "support/paths.h"
#include "support/permissions.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EARLIER_DIRECTORY RT_PRIVATE_PREFIX "-earlier"

static const char *earlier_in(const char *trace) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" EARLIER_DIRECTORY, trace);
    return path;
}

/* False with errno. */
static bool move_parts(const char *from, const char *to, bool of_launchers) {
    struct dirent **entries = NULL;
    int count = rt_list_directory(from, &entries);
    bool is_moved = count >= 0;
    for (int i = 0; i < count && is_moved; i++) {
        if (rt_is_run_part(entries[i]->d_name) != of_launchers)
            continue;
        char *source = rt_join_path(from, entries[i]->d_name);
        char *target = rt_join_path(to, entries[i]->d_name);
        is_moved = source && target && rename(source, target) == 0;
        free(source);
        free(target);
    }
    rt_free_listing(entries, count);
    return is_moved;
}

/* Run parts leave first and return last, so that no reader takes half a trace for one that ended.
 */
static bool move_back(const char *trace) {
    const char *earlier = earlier_in(trace);
    return move_parts(earlier, trace, false) && move_parts(earlier, trace, true) &&
           rmdir(earlier) == 0;
}

static bool has_parts(const char *trace) {
    struct dirent **entries = NULL;
    int count = rt_list_directory(trace, &entries);
    rt_free_listing(entries, count);
    return count != 0;
}

bool set_earlier_trace_aside(const char *trace) {
    enum rt_status status = rt_trace_may_be_removed(trace);
    if (status != RT_OK) {
        message("will not replace %s: %s", trace, rt_status_text(status));
        return false;
    }
    if (!has_parts(trace))
        return true;
    restrict_like(trace, trace);
    delete_earlier_trace(trace); /* Of a launcher that was killed. */
    const char *earlier = earlier_in(trace);
    if (mkdir(earlier, 0777) == 0 && move_parts(trace, earlier, true) &&
        move_parts(trace, earlier, false))
        return true;
    message("cannot replace %s: %s", trace, strerror(errno));
    move_back(trace);
    return false;
}

bool has_earlier_trace(const char *trace) {
    return access(earlier_in(trace), F_OK) == 0;
}

void delete_earlier_trace(const char *trace) {
    remove_tree(earlier_in(trace));
}

void restore_earlier_trace(const char *trace) {
    if (rt_trace_remove_parts(trace) == RT_OK && move_back(trace))
        message("%s is still the earlier trace, since the new one could not be recorded", trace);
    else
        tell_of_earlier_trace(trace);
}

void tell_of_earlier_trace(const char *trace) {
    message("the earlier trace is kept in %s", earlier_in(trace));
}
