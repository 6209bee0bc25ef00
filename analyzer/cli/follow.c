#include "analyzer/cli/follow.h"

#include "analyzer/base/reading.h"
#include "support/message.h"
#include "support/system.h"

#include <errno.h>

/* Each round reads all records again, so long rounds get long rests. */
#define SHORTEST_REST_SECONDS 0.2
#define LONGEST_REST_SECONDS 10.0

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
    for (size_t i = 0; i < recording->trace->part_count; i++)
        if (rt_is_run_part(recording->trace->parts[i].name) && !recording->trace->parts[i].closed)
            return false;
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

struct recording *await_growth(struct following *following) {
    if (following->opened_at > 0)
        rest((seconds_now() - following->opened_at) / 2);
    double since = seconds_now();
    for (bool is_first = true;; is_first = false) {
        struct rt_trace *trace = NULL;
        following->opened_at = seconds_now();
        enum rt_status status = open_trace(following->path, &trace);
        bool is_absent = status == RT_EMPTY || (status == RT_SYSTEM && errno == ENOENT);
        if (status != RT_OK && !is_absent)
            return open_last(following);
        if (trace && !digests_are_equal(state_of(trace), following->state)) {
            following->state = state_of(trace);
            struct recording *recording = recording_of(trace, (struct chunk_source){0});
            following->is_over = has_ended(recording);
            return recording;
        }
        rt_trace_close(trace);
        if (is_absent && is_first)
            message("waiting for %s", following->path);
        if (seconds_now() - since >= following->patience_seconds) {
            message("%s has not grown for %g s; --patience waits longer", following->path,
                    following->patience_seconds);
            return open_last(following);
        }
        rest(10 * (seconds_now() - following->opened_at));
    }
}
