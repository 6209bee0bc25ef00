#include "analyzer/cli/follow.h"

#include "analyzer/base/reading.h"
#include "racetape/writer.h"
#include "support/message.h"
#include "support/system.h"

#include <errno.h>

/* A look scans all chunk headers, and a round takes all records again, both on one thread. Rests
 * keep each to this share of all threads' time, however long the run gets. */
#define REPEATED_SHARE 0.1
#define SHORTEST_REST_SECONDS 0.01
#define LONGEST_REST_SECONDS 10.0 /* Between looks, so that the end is seen soon. */

/* How long a recorder that was started with the follower may take to replace an earlier trace. */
#define REPLACEMENT_SECONDS 10.0
#define RESTORATION_MICROSECONDS 1000000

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

static bool have_launchers_ended(const struct rt_trace *trace) {
    bool has_any = false;
    for (const struct rt_part *part = trace->parts; part < trace->parts + trace->part_count;
         part++) {
        if (rt_is_run_part(part->name) && !part->closed && !part->mixes_runs)
            return false;
        has_any |= rt_is_run_part(part->name);
    }
    return has_any;
}

/* From the start of work that is done again and again, to the start of the next. */
static double period_of(const struct following *following, double seconds) {
    return seconds / (REPEATED_SHARE * following->threads);
}

static void rest(const struct following *following) {
    double seconds = period_of(following, following->look_seconds);
    seconds = seconds < SHORTEST_REST_SECONDS ? SHORTEST_REST_SECONDS : seconds;
    sleep_microseconds(
        (uint32_t)(1e6 * (seconds < LONGEST_REST_SECONDS ? seconds : LONGEST_REST_SECONDS)));
}

static struct recording *open_last(struct following *following) {
    following->is_over = true;
    return recording_open(following->path);
}

/* What one look at the trace has found. */
enum look {
    LOOK_ABSENT, /* Also while it is being created or replaced. */
    LOOK_UNREADABLE,
    LOOK_UNCHANGED, /* Or the next round is not due yet. */
    LOOK_CHANGED,   /* Only then is there a recording. */
};

static enum look look_at(struct following *following, struct recording **recording) {
    struct rt_trace *trace = NULL;
    double now = seconds_now();
    enum rt_status status = open_trace(following->path, &trace);
    if (status == RT_EMPTY || (status == RT_SYSTEM && errno == ENOENT) ||
        (status == RT_FOREIGN && rt_trace_may_be_removed(following->path) == RT_OK))
        return LOOK_ABSENT;
    if (status != RT_OK)
        return LOOK_UNREADABLE;
    following->look_seconds = seconds_now() - now;
    if (!digests_are_equal(state_of(trace), following->state))
        following->grown_at = now;
    following->state = state_of(trace);
    bool may_be_over = have_launchers_ended(trace);
    struct digest state = following->state;
    if (!may_be_over)
        state = digest_sum(state, update_prefixes(&following->prefixes, trace, now));
    if (digests_are_equal(state, following->opened) || (!may_be_over && now < following->due_at)) {
        rt_trace_close(trace);
        return LOOK_UNCHANGED;
    }
    following->opened = state;
    following->opened_at = seconds_now();
    *recording = may_be_over ? recording_of(trace, (struct chunk_source){0})
                             : recording_so_far(trace, &following->prefixes);
    following->is_over = may_be_over && (*recording)->has_exit;
    return LOOK_CHANGED;
}

static struct recording *unless_earlier(struct following *following, struct recording *recording) {
    if (!digests_are_equal(following->state, following->earlier))
        return recording;
    message("%s is the earlier run again, so the new one was not recorded", following->path);
    recording_close(recording);
    return NULL;
}

/* The launcher ends a recording that has failed, and only then puts the earlier trace back. */
static struct recording *unless_withdrawn(struct following *following,
                                          struct recording *recording) {
    if (!following->is_over || !recording->has_failure || !following->earlier.low)
        return recording;
    sleep_microseconds(RESTORATION_MICROSECONDS);
    struct recording *later = NULL;
    if (look_at(following, &later) != LOOK_CHANGED)
        return recording;
    recording_close(recording);
    return later;
}

/* `is_earlier`: what is there had ended at the start. */
static struct recording *await_change(struct following *following, bool is_earlier) {
    for (following->grown_at = seconds_now();; rest(following)) {
        struct recording *recording = NULL;
        enum look look = look_at(following, &recording);
        if (look == LOOK_CHANGED)
            return unless_earlier(following, unless_withdrawn(following, recording));
        if (look == LOOK_UNREADABLE)
            return open_last(following);
        is_earlier &= look != LOOK_ABSENT;
        double waited = seconds_now() - following->grown_at;
        if (waited >= following->patience_seconds || (is_earlier && waited >= REPLACEMENT_SECONDS))
            break;
    }
    if (is_earlier)
        message("no new run has begun, so this analyzes the one that had ended");
    else
        message("%s has not grown for %g s; --patience waits longer", following->path,
                following->patience_seconds);
    return open_last(following);
}

struct recording *await_growth(struct following *following) {
    if (following->opened_at > 0) {
        double repeated = seconds_now() - following->opened_at - following->packet_seconds;
        following->due_at = following->opened_at + period_of(following, repeated);
        return await_change(following, false);
    }
    struct recording *recording = NULL;
    enum look look = look_at(following, &recording);
    if (look == LOOK_CHANGED && !following->is_over)
        return recording;
    recording_close(recording);
    following->earlier = following->state;
    if (look == LOOK_CHANGED)
        message("%s has ended already; waiting for a new run", following->path);
    else if (look == LOOK_ABSENT)
        message("waiting for %s", following->path);
    return await_change(following, look == LOOK_CHANGED);
}
