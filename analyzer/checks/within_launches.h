/* The two passes over each launch by itself.
 *
 * The check replays its units in parallel, and then compares its blocks. Flags only add order, so
 * it ignores those between units. In a launch that has flags, an error or warning is therefore only
 * a candidate. The recheck joins all units of such a launch into one linear trace, with only the
 * accesses to the candidates' bytes, and has the clock detector tell which races remain. */
#ifndef RACETAPE_CHECKS_WITHIN_LAUNCHES_H
#define RACETAPE_CHECKS_WITHIN_LAUNCHES_H

#include "analyzer/clocks/clock_detector.h"
#include "analyzer/reader/context.h"
#include "analyzer/replay/replay.h"

struct check_request {
    const struct launch_facts *facts;
    bool skips_check;                 /* It is a duplicate, or another shard's. */
    bool may_wait;                    /* As in struct launch_concurrency. */
    const struct check_result *check; /* For the recheck. */
    bool skips_recheck;               /* That of the launch which it duplicates holds for it. */
};

/* Both return a result for each request. There is one at least, and all are of one process. */
struct check_result *check_launches(struct pass_context *context, struct replayer *workers,
                                    const struct check_request *requests, size_t count);
struct check_result *recheck_launches(struct pass_context *context, struct replayer *workers,
                                      const struct check_request *requests, size_t count);

struct recheck_division {
    bool is_divided; /* As in divided_runs.h. */
    unsigned threads;
};

/* The recheck's verdict on one linear trace. Sets the result's findings, and adds to its gaps. */
void confirm_candidates(struct clock_check check, struct recheck_division division, bool may_wait,
                        struct check_result *result);

/* A block alone cannot tell a read of unwritten memory from one that races with its write, or gets
 * the value through a flag. The first marks such reads among the findings of a launch, given all
 * its gaps. The second drops them from those of a kernel, once its races are known, and with
 * them the races with an exit whose access has another race to mend first. */
void mark_reads_in_doubt(struct findings *findings, uint32_t gaps, const struct ranges *candidates);
void drop_explained_findings(struct findings *findings);

#endif
