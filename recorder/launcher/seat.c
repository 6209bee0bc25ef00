#include "recorder/launcher/seat.h"

#include "racetape/reader.h"
#include "recorder/launcher/environment.h"
#include "recorder/launcher/sharing.h"
#include "recorder/storage/markers.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool create_alone(const struct options *options) {
    struct stat info;
    bool exists = lstat(options->trace, &info) == 0;
    if (exists && !may_replace(options, options->force ? rt_trace_remove(options->trace) : RT_OK))
        return false;
    return make_trace_directories(options->trace, options->force);
}

bool seat_take(const struct options *options, struct seat *seat) {
    struct membership member;
    *seat = (struct seat){RT_RUN_PART, find_membership(&member)};
    if (seat->is_shared && member.attempt)
        snprintf(seat->part, sizeof seat->part, RT_RUN_PART "-%" PRIu64 "-%" PRIu64, member.rank,
                 member.attempt);
    else if (seat->is_shared)
        snprintf(seat->part, sizeof seat->part, RT_RUN_PART "-%" PRIu64, member.rank);
    markers_use(options->trace);
    return (seat->is_shared ? join_trace(options, &member, seat) : create_alone(options)) &&
           set_trace_environment(options->trace) && setenv(LAUNCHER_VARIABLE, seat->part, 1) == 0;
}

void seat_keep_warm(const struct seat *seat) {
    if (seat->is_shared)
        marker_touch(GENERATION_PREFIX "%u", seat->generation);
}

uint64_t seat_count_launchers(const struct seat *seat) {
    unsigned count = markers_visit(NULL, NULL, SEAT_PREFIX, seat->generation);
    return count > 1 ? count : 0;
}

static void remove_marker(const char *name, void *unused) {
    (void)unused;
    marker_remove("%s", name);
}

bool seat_leave(const struct seat *seat, const char *trace) {
    seat_keep_warm(seat);
    if (seat->is_shared) {
        bool is_lost = marker_time(GENERATION_PREFIX "%u", seat->generation + 1) > 0;
        if (is_lost)
            message("%s was replaced while this rank wrote to it; delete it and run again", trace);
        return !is_lost;
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" MARKERS_DIRECTORY, trace);
    markers_visit(remove_marker, NULL, "%s", "");
    rmdir(path);
    return true;
}
