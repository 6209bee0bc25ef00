/* The recheck of launches with candidate races. It joins all their blocks into one script, with
 * only the accesses to those bytes, and replays that with vector clocks to see which races remain
 * once flags count. */
#ifndef RACETAPE_CHECKS_RECHECK_H
#define RACETAPE_CHECKS_RECHECK_H

#include "analyzer/reader/context.h"
#include "analyzer/replay/scenes.h"

struct recheck_request {
    const struct launch_facts *facts;
    const struct ranges *candidates;
    uint32_t gaps; /* Of its check. */
    bool may_wait; /* As in struct launch_concurrency. */
};

struct launch_recheck {
    uint32_t gaps;
    struct findings findings; /* The caller releases them. */
};

/* Returns a recheck for each of `count` launches of the process. */
struct launch_recheck *recheck_launches(struct pass_context *context, struct scene_checker *workers,
                                        const struct process *process,
                                        const struct recheck_request *requests, size_t count);

#endif
