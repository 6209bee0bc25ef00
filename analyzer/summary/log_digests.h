/* Sums up the packets of an inline launch without weaving them. Launches of one kernel and shape
 * with equal sums have the same events.
 *
 * Only the order within each warp counts. A log that equals its prediction counts as silence, since
 * timing decides which warps find their lessons in place. */
#ifndef RACETAPE_SUMMARY_LOG_DIGESTS_H
#define RACETAPE_SUMMARY_LOG_DIGESTS_H

#include "analyzer/decode/tallies.h"

/* A warp that sends several packets. */
struct long_log {
    struct digest chain;
    uint32_t ended_lanes;
};

/* A warp that has sent one packet, which its lessons may turn out to predict. */
struct short_log {
    struct digest digest;
    uint32_t block, warp;
};

enum log_sum_state {
    LOG_SUM_OPEN,
    LOG_SUM_ENDED,
    LOG_SUM_SPOILED, /* The launch is damaged, and must be woven. */
};

/* Ready when zeroed. */
struct log_sum {
    enum log_sum_state state;
    struct digest digest;
    struct tally tally;
    VECTOR(struct short_log) short_logs;
    VECTOR(struct long_log) long_logs;
    struct map long_log_index;
    size_t open_warps;
};

/* Of all but its launch and its sequence number. */
struct digest digest_of_log(const struct rt_packet *packet);

/* Takes a launch's packets in order, each with its digest. True if the launch has just ended. */
bool log_sum_add(struct log_sum *sum, const struct launch *launch, const struct rt_packet *packet,
                 struct digest digest);

/* Completes the digest of a launch that has ended, and releases the rest. */
void log_sum_finish(struct log_sum *sum, const struct launch *launch);

/* The state and the digest stay. */
void log_sum_release(struct log_sum *sum);

#endif
