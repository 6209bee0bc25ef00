/* Races between launches, copies and other work that nothing orders. Where their footprints
 * overlap, one pass gathers the exact bytes by site, and another finds the threads of the
 * witnesses. A program without concurrent work pays for neither. */
#ifndef RACETAPE_CHECKS_BETWEEN_LAUNCHES_H
#define RACETAPE_CHECKS_BETWEEN_LAUNCHES_H

#include "analyzer/checks/concurrency.h"
#include "analyzer/reader/context.h"

struct work_races {
    struct findings findings;
    /* Where the trace leaves the order in doubt, there is a gap and no finding. */
    uint32_t *gaps; /* By the launch's index. */
    bool has_doubt_about_calls;
};

/* `facts` are by the launch's index; only those of concurrent launches are read. The calls that
 * access memory where footprints overlap are added to `locations`. */
struct work_races find_races_between_launches(struct pass_context *context,
                                              const struct summaries *summaries,
                                              const struct concurrency *concurrency,
                                              const struct launch_facts *facts,
                                              struct locations *locations);

void work_races_release(struct work_races *races);

/* For struct side. NULL for a kernel. */
const char *name_of_work(const struct work *work);

/* What some launches do in some ranges. Its arrays are by the launch's index. */
struct exact_accesses {
    const struct process *process;
    const struct launch_facts *facts;
    uint32_t *sources; /* 1 + the index of the launch whose spans stand for its own, or 0. */
    struct spans *spans;
    struct spans moved;
    struct overlap_search search;
};

/* The pass that both use. Each span overlaps the ranges, and its owner is a block. Without
 * `keeps_threads` the spans are far fewer, and sorted, but their owners and threads mean nothing.
 */
struct exact_accesses gather_exact_accesses(struct pass_context *context,
                                            const struct process *process,
                                            const struct launch_facts *facts, const bool *wanted,
                                            const struct ranges *ranges, bool keeps_threads);

/* Valid until the next call. None for a launch that was not wanted. */
const struct spans *exact_accesses_of(struct exact_accesses *exact, const struct launch *launch);
void exact_accesses_release(struct exact_accesses *exact);

#endif
