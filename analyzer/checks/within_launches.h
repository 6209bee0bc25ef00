/* The check of each launch by itself: of its blocks, in parallel, and then between its blocks.
 * Flags only add order, so they are ignored here. In a launch that has flags, an error or warning
 * is therefore only a candidate, which the recheck confirms or not. */
#ifndef RACETAPE_CHECKS_WITHIN_LAUNCHES_H
#define RACETAPE_CHECKS_WITHIN_LAUNCHES_H

#include "analyzer/reader/context.h"
#include "analyzer/replay/scenes.h"

struct launch_check {
    uint32_t gaps, blocks;
    struct findings findings;
    struct ranges candidates; /* Their bytes. Shared memory has no ranks. */
};

/* Returns a check for each of `count` launches of the process, an empty one for NULL. */
struct launch_check *check_launches(struct pass_context *context, struct scene_checker *workers,
                                    const struct process *process,
                                    const struct launch_facts *const *launches, size_t count);

void launch_check_release(struct launch_check *check);

#endif
