#include "analyzer/checks/look_alikes.h"

/* Blocks end roughly in order. One that is far ahead is left out, so that memory stays in
 * proportion to the trace. */
enum {
    MAX_BLOCKS_AHEAD = 1 << 14,
};

void note_looks(struct launch *launch, uint32_t block, struct digest inner_events) {
    if (launch->owner_of_looks || block > 2 * (uint64_t)launch->blocks_seen + MAX_BLOCKS_AHEAD)
        return;
    while (launch->looks.count <= block)
        PUSH(launch->looks) = (struct digest){0};
    launch->repeats_blocks |= launch->looks.items[block].low != 0;
    launch->looks.items[block] = inner_events;
}

void share_looks(struct digest_table *firsts, struct launch *launch) {
    size_t first = first_with_digest(firsts, launch->events, index_of_launch(launch));
    if (first == index_of_launch(launch))
        return;
    launch->owner_of_looks = &launch->process->launches.items[first];
    RELEASE(launch->looks);
}

static bool has_each_block_once(const struct launch *launch) {
    return launch->blocks_seen == launch->recorded_blocks && !launch->repeats_blocks;
}

bool find_looks(const struct block *block, struct digest *looks) {
    const struct launch *launch = block->launch;
    const struct launch *owner = launch->owner_of_looks ? launch->owner_of_looks : launch;
    if (!has_each_block_once(launch) || !has_each_block_once(owner) ||
        block->index >= owner->looks.count)
        return false;
    struct digest events = owner->looks.items[block->index];
    const uint64_t facts[] = {events.low,      events.high,          (uintptr_t)launch->kernel,
                              launch->threads, launch->shared.start, launch->shared.end};
    *looks = digest_of(facts, sizeof facts);
    return events.low != 0;
}
