#include "recorder/launcher/rank_slot.h"

#include "racetape/reader.h"
#include "recorder/launcher/environment.h"
#include "recorder/output/markers.h"
#include "support/system.h"
#include "support/text.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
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

#define JOB_PREFIX "job-%u-"
#define AGENT_PREFIX "agent-%u-%s+"

enum {
    COLD_SECONDS = 120,     /* After so long without a sign of life, a job is over. */
    FOUNDING_SECONDS = 600, /* Deleting a large trace takes its time. */
    QUIET_POLLS = 500,
    POLL_MICROSECONDS = 20000,
};

enum verdict {
    SEATED,
    REFUSED,
    OUTDATED, /* The trace is another job's, or there is none. */
    UNDECIDED,
};

bool make_trace_directories(const char *trace, bool may_exist) {
    char markers[PATH_MAX];
    snprintf(markers, sizeof markers, "%s/" MARKERS_DIRECTORY, trace);
    if ((mkdir(trace, 0777) == 0 || (errno == EEXIST && may_exist)) &&
        (mkdir(markers, 0777) == 0 || errno == EEXIST))
        return true;
    message("cannot create %s: %s", trace, strerror(errno));
    return false;
}

bool may_replace(const struct options *options, enum rt_status status) {
    if (!options->force)
        message("%s exists; --force replaces it", options->trace);
    else if (status != RT_OK)
        message("will not replace %s: %s", options->trace, rt_status_text(status));
    return options->force && status == RT_OK;
}

static unsigned newest_generation(void) {
    return markers_visit(NULL, NULL, GENERATION_PREFIX);
}

static bool is_idle_for(unsigned generation, double seconds) {
    return (double)time(NULL) - marker_time(GENERATION_PREFIX "%u", generation) > seconds;
}

static bool has_other_agent(const struct membership *member, unsigned generation) {
    return member->agent && markers_visit(NULL, NULL, AGENT_PREFIX, generation, host_name()) &&
           marker_time(AGENT_PREFIX "%" PRIx64, generation, host_name(), member->agent) == 0;
}

/* Where names repeat from job to job, a seat that is taken tells of an earlier one. */
static enum verdict try_seat(const struct membership *member, const struct seat *seat) {
    unsigned generation = seat->generation;
    if (!generation)
        return OUTDATED;
    if (!markers_visit(NULL, NULL, JOB_PREFIX, generation))
        return is_idle_for(generation, FOUNDING_SECONDS) ? OUTDATED : UNDECIDED;
    if (marker_time(JOB_PREFIX "%" PRIx64, generation, member->job) == 0 ||
        (!member->is_unique && is_idle_for(generation, COLD_SECONDS)) ||
        has_other_agent(member, generation) ||
        !marker_add(SEAT_PREFIX "%s", generation, seat->part))
        return OUTDATED;
    if (member->agent)
        marker_add(AGENT_PREFIX "%" PRIx64, generation, host_name(), member->agent);
    return newest_generation() == generation ? SEATED : UNDECIDED;
}

static void remove_old_marker(const char *name, void *unused) {
    (void)unused;
    if (!starts_with(name, GENERATION_PREFIX))
        marker_remove("%s", name);
}

/* No job has the hash 0, so after a failure the others try for themselves. */
static enum verdict clear(const struct options *options, uint64_t job, unsigned generation) {
    markers_visit(remove_old_marker, NULL, "%s", "");
    enum rt_status status = options->force ? rt_trace_remove_parts(options->trace) : RT_OK;
    bool is_clear = status == RT_OK || may_replace(options, status);
    marker_touch(GENERATION_PREFIX "%u", generation);
    if (marker_add(JOB_PREFIX "%" PRIx64, generation, is_clear ? job : 0))
        return is_clear ? UNDECIDED : REFUSED;
    message("cannot write to %s: %s", options->trace, strerror(errno));
    return REFUSED;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

/* Another rank may just have made the directory. */
static bool is_occupied(const char *trace) {
    DIR *directory = opendir(trace);
    if (!directory)
        return errno != ENOENT;
    const struct dirent *entry = readdir(directory);
    while (entry && !is_visible(entry))
        entry = readdir(directory);
    closedir(directory);
    return entry != NULL;
}

static enum verdict found(const struct options *options, uint64_t job, unsigned generation) {
    bool exists = generation || is_occupied(options->trace);
    enum rt_status status = exists ? rt_trace_may_be_removed(options->trace) : RT_OK;
    int error = errno;
    if (newest_generation() != generation)
        return UNDECIDED; /* What was seen may have been this job's own doing. */
    errno = error;
    if ((exists && !may_replace(options, status)) || !make_trace_directories(options->trace, true))
        return REFUSED;
    if (marker_add(GENERATION_PREFIX "%u", generation + 1))
        return clear(options, job, generation + 1);
    if (errno == EEXIST && newest_generation() != generation)
        return UNDECIDED;
    message("cannot write to %s: %s", options->trace, strerror(errno));
    return REFUSED;
}

bool join_trace(const struct options *options, const struct membership *member, struct seat *seat) {
    for (unsigned polls = 0;; polls++) {
        seat->generation = newest_generation();
        enum verdict verdict = try_seat(member, seat);
        if (verdict == OUTDATED)
            verdict = found(options, member->job, seat->generation);
        else if (verdict == UNDECIDED)
            sleep_microseconds(POLL_MICROSECONDS);
        if (verdict != UNDECIDED)
            return verdict == SEATED;
        if (polls == QUIET_POLLS)
            message("waiting for the rank that replaces %s; if it was killed, delete the trace",
                    options->trace);
    }
}
