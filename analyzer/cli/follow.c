#include "analyzer/cli/follow.h"

#include "analyzer/base/reading.h"
#include "racetape/writer.h"
#include "support/message.h"
#include "support/system.h"

#include <errno.h>

/* Each round reads all records again, so long rounds get long rests. */
#define SHORTEST_REST_SECONDS 0.2
#define LONGEST_REST_SECONDS 10.0

/* How long a recorder that was started with the follower may take to replace an earlier trace. */
#define REPLACEMENT_SECONDS 10.0

static struct digest state_of(const struct rt_trace *trace) {
    struct digest state = {1};
    for (size_t i = 0; i < trace->part_count; i++) {
        const struct rt_part *part = &trace->parts[i];
        state = digest_chained(state, part->chunk_count);
        state = digest_chained(
            state, part->chunk_count ? part->chunks[part->chunk_count - 1].checksum : 0);
    }
    return state;
}

static bool has_ended(const struct recording *recording) {
    for (size_t i = 0; i < recording->trace->part_count; i++) {
        const struct rt_part *part = &recording->trace->parts[i];
        if (rt_is_run_part(part->name) && !part->closed && !part->mixes_runs)
            return false;
    }
    return recording->has_exit;
}

static void rest(double seconds) {
    seconds = seconds < SHORTEST_REST_SECONDS ? SHORTEST_REST_SECONDS : seconds;
    sleep_microseconds(
        (uint32_t)(1e6 * (seconds < LONGEST_REST_SECONDS ? seconds : LONGEST_REST_SECONDS)));
}

static struct recording *open_last(struct following *following) {
    following->is_over = true;
    return recording_open(following->path);
}

/* Not NULL if it has changed since the last time. */
static struct recording *open_if_changed(struct following *following, struct rt_trace *trace) {
    if (!trace || digests_are_equal(state_of(trace), following->state)) {
        rt_trace_close(trace);
        return NULL;
    }
    following->state = state_of(trace);
    return recording_of(trace, (struct chunk_source){0});
}

struct recording *await_growth(struct following *following) {
    const char *path = following->path;
    bool is_start = following->opened_at <= 0;
    if (!is_start)
        rest((seconds_now() - following->opened_at) / 2);
    double since = seconds_now();
    double patience = following->patience_seconds;
    bool is_earlier = false; /* The trace had ended at the start. */
    for (bool is_first = true;; is_first = false) {
        struct rt_trace *trace = NULL;
        following->opened_at = seconds_now();
        enum rt_status status = open_trace(path, &trace);
        bool is_absent = status == RT_EMPTY || (status == RT_SYSTEM && errno == ENOENT) ||
                         (status == RT_FOREIGN && rt_trace_may_be_removed(path) == RT_OK);
        if (status != RT_OK && !is_absent)
            return open_last(following);
        struct recording *recording = open_if_changed(following, trace);
        if (recording && digests_are_equal(following->state, following->earlier)) {
            message("%s is the earlier run again, so the new one was not recorded", path);
            recording_close(recording);
            return NULL;
        }
        following->is_over = recording && has_ended(recording);
        if (recording && !(is_start && is_first && following->is_over))
            return recording;
        is_earlier = recording || (is_earlier && !is_absent);
        following->earlier = recording ? following->state : following->earlier;
        recording_close(recording);
        if (is_first && (is_earlier || is_absent))
            message(is_absent ? "waiting for %s" : "%s has ended already; waiting for a new run",
                    path);
        double waited = seconds_now() - since;
        if (waited >= patience || (is_earlier && waited >= REPLACEMENT_SECONDS)) {
            if (is_earlier)
                message("no new run has begun, so this analyzes the one that had ended");
            else
                message("%s has not grown for %g s; --patience waits longer", path, patience);
            return open_last(following);
        }
        rest(10 * (seconds_now() - following->opened_at));
    }
}
