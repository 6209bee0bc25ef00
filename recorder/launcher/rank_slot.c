#include "recorder/launcher/rank_slot.h"

#include "racetape/reader.h"
#include "recorder/launcher/earlier_trace.h"
#include "recorder/launcher/launcher.h"
#include "recorder/launcher/machine.h"
#include "recorder/output/markers.h"
#include "recorder/output/ranks.h"
#include "support/paths.h"
#include "support/system.h"
#include "support/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define GENERATION_PREFIX "generation-"
#define SLOT_PREFIX "slot-%u-"
#define JOB_PREFIX "job-%u-"
#define RUN_PREFIX "identity-%u-"
#define AGENT_PREFIX "agent-%u-%s+"

enum {
    EXPIRY_SECONDS = 120,   /* After so long without a heartbeat, a job is over. */
    CLEARING_SECONDS = 600, /* Deleting a large trace takes its time. */
    QUIET_POLLS = 500,
    POLL_MICROSECONDS = 20000,
};

enum join_result {
    JOINED,
    REFUSED,
    OUTDATED, /* The trace is another job's, or there is none. */
    UNDECIDED,
};

static bool make_trace_directories(const char *trace, bool may_exist) {
    char markers[PATH_MAX];
    snprintf(markers, sizeof markers, "%s/" MARKERS_DIRECTORY, trace);
    if ((mkdir(trace, 0777) == 0 || (errno == EEXIST && may_exist)) &&
        (mkdir(markers, 0777) == 0 || errno == EEXIST))
        return true;
    message("cannot create %s: %s", trace, strerror(errno));
    return false;
}

/* For a trace that exists. `status` tells whether it may be removed. */
static bool may_replace(const struct options *options, enum rt_status status) {
    if (!options->force)
        message("%s exists; --force replaces it", options->output);
    else if (status != RT_OK)
        message("will not replace %s: %s", options->output, rt_status_text(status));
    return options->force && status == RT_OK;
}

static uint64_t new_run(void) {
    uint64_t run = 0;
    getentropy(&run, sizeof run);
    return run | 1;
}

static void read_run(const char *number, void *run) {
    *(uint64_t *)run = strtoull(number, NULL, 16);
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

/* Where names repeat from job to job, a slot that is taken shows an earlier job. */
static enum join_result try_to_join(const struct membership *member, const struct rank_slot *slot) {
    unsigned generation = slot->generation;
    if (!generation)
        return OUTDATED;
    if (!markers_visit(NULL, NULL, JOB_PREFIX, generation))
        return is_idle_for(generation, CLEARING_SECONDS) ? OUTDATED : UNDECIDED;
    if (marker_time(JOB_PREFIX "%" PRIx64, generation, member->job) == 0 ||
        (!member->is_unique && is_idle_for(generation, EXPIRY_SECONDS)) ||
        has_other_agent(member, generation) ||
        !marker_add(SLOT_PREFIX "%s", generation, slot->part))
        return OUTDATED;
    if (member->agent)
        marker_add(AGENT_PREFIX "%" PRIx64, generation, host_name(), member->agent);
    return newest_generation() == generation ? JOINED : UNDECIDED;
}

/* Unless it starts with `kept_prefix`, which may be NULL. */
static void remove_marker(const char *name, void *kept_prefix) {
    if (!kept_prefix || !starts_with(name, kept_prefix))
        marker_remove("%s", name);
}

/* No job has the hash 0, so after a failure the others try for themselves. */
static enum join_result clear(const struct options *options, uint64_t job, unsigned generation) {
    markers_visit(remove_marker, (char[]){GENERATION_PREFIX}, "%s", "");
    bool is_clear = !options->force || set_earlier_trace_aside(options->output);
    marker_touch(GENERATION_PREFIX "%u", generation);
    if (marker_add(RUN_PREFIX "%" PRIx64, generation, new_run()) &&
        marker_add(JOB_PREFIX "%" PRIx64, generation, is_clear ? job : 0))
        return is_clear ? UNDECIDED : REFUSED;
    message("cannot write to %s: %s", options->output, strerror(errno));
    return REFUSED;
}

/* Another rank may just have made the directory. */
static bool is_occupied(const char *trace) {
    DIR *directory = opendir(trace);
    if (!directory)
        return errno != ENOENT;
    const struct dirent *entry = readdir(directory);
    while (entry && entry->d_name[0] == '.')
        entry = readdir(directory);
    closedir(directory);
    return entry != NULL;
}

static enum join_result start_generation(const struct options *options, uint64_t job,
                                         unsigned generation) {
    bool exists = generation || is_occupied(options->output);
    enum rt_status status = exists ? rt_trace_may_be_removed(options->output) : RT_OK;
    int error = errno;
    if (newest_generation() != generation)
        return UNDECIDED; /* What was seen may have been this job's own doing. */
    errno = error;
    if ((exists && !may_replace(options, status)) || !make_trace_directories(options->output, true))
        return REFUSED;
    if (marker_add(GENERATION_PREFIX "%u", generation + 1))
        return clear(options, job, generation + 1);
    if (errno == EEXIST && newest_generation() != generation)
        return UNDECIDED;
    message("cannot write to %s: %s", options->output, strerror(errno));
    return REFUSED;
}

static bool join_trace(const struct options *options, const struct membership *member,
                       struct rank_slot *slot) {
    for (unsigned polls = 0;; polls++) {
        slot->generation = newest_generation();
        enum join_result result = try_to_join(member, slot);
        if (result == OUTDATED)
            result = start_generation(options, member->job, slot->generation);
        else if (result == UNDECIDED)
            sleep_microseconds(POLL_MICROSECONDS);
        if (result == JOINED)
            markers_visit(read_run, &slot->run, RUN_PREFIX, slot->generation);
        if (result != UNDECIDED)
            return result == JOINED;
        if (polls == QUIET_POLLS)
            message("waiting for the rank that replaces %s; if it was killed, delete the trace",
                    options->output);
    }
}

/* The lock lasts as long as the launcher. A file system without locks gives another error. */
static bool is_in_use(const char *trace) {
    int directory = open(trace, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_locked =
        directory >= 0 && flock(directory, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (is_locked)
        message("will not replace %s: another racetape is recording to it", trace);
    return is_locked;
}

static void remove_markers(const char *trace) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" MARKERS_DIRECTORY, trace);
    remove_tree(path);
}

static bool create_alone(const struct options *options, struct rank_slot *slot) {
    const char *trace = options->output;
    struct stat info;
    bool exists = lstat(trace, &info) == 0;
    if ((exists && !may_replace(options, rt_trace_may_be_removed(trace))) ||
        !make_trace_directories(trace, options->force) || is_in_use(trace))
        return false;
    slot->run = new_run();
    markers_visit(remove_marker, NULL, "%s", "");
    if (!exists || set_earlier_trace_aside(trace))
        return true;
    remove_markers(trace);
    return false;
}

bool rank_slot_take(const struct options *options, struct rank_slot *slot) {
    struct membership member;
    *slot = (struct rank_slot){RT_RUN_PART, find_membership(&member)};
    if (slot->is_shared && member.attempt)
        snprintf(slot->part, sizeof slot->part, RT_RUN_PART "-%" PRIu64 "-%" PRIu64, member.rank,
                 member.attempt);
    else if (slot->is_shared)
        snprintf(slot->part, sizeof slot->part, RT_RUN_PART "-%" PRIu64, member.rank);
    markers_use(options->output);
    return (slot->is_shared ? join_trace(options, &member, slot) : create_alone(options, slot)) &&
           set_trace_environment(options->output) && set_number(RUN_VARIABLE, slot->run) &&
           setenv(LAUNCHER_VARIABLE, slot->part, 1) == 0;
}

void rank_slot_heartbeat(const struct rank_slot *slot) {
    if (slot->is_shared)
        marker_touch(GENERATION_PREFIX "%u", slot->generation);
}

uint64_t rank_slot_count_launchers(const struct rank_slot *slot) {
    unsigned count = markers_visit(NULL, NULL, SLOT_PREFIX, slot->generation);
    return count > 1 ? count : 0;
}

bool rank_slot_leave(const struct rank_slot *slot, const char *trace) {
    rank_slot_heartbeat(slot);
    if (slot->is_shared) {
        bool is_lost = marker_time(GENERATION_PREFIX "%u", slot->generation + 1) > 0;
        if (is_lost)
            message("%s was replaced while this rank wrote to it; delete it and run again", trace);
        return !is_lost;
    }
    remove_markers(trace);
    return true;
}
