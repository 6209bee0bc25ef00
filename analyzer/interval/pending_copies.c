/* No barrier completes a cp.async. So while it is pending, it is added to each new interval again,
 * and once more at its wait. Until then it races even with the thread that issued it. */
#include "analyzer/interval/interval_detector.h"

enum {
    OWNER_COPY,
    OWNER_WARP,
};

struct pending_copy {
    struct access access;
    uint32_t epoch;
};

static void found(void *context, const struct span *a, const struct span *b, uint64_t address) {
    const struct checked_block *block = context;
    struct race race = {block->facts, REACH_WARP, {a, b}, {block->index, block->index}, address};
    race.candidates = candidates_of(block->facts, block->result);
    race.is_pending = true;
    struct witness *witness = note_race(&block->result->findings, &race);
    if (witness && race.spans[1]->owner == OWNER_COPY && !witness->sides[1].party.writes)
        turn_into_war(witness);
}

/* Within the copy's own epoch, only its first repetition is certain to have been issued. */
static void compare(struct interval_detector *detector, struct pending_copy copy,
                    const struct access *access) {
    if (copy.epoch == detector->copies[access->warp].epoch)
        copy.access.count = 1;
    detector->spans.list.count = 0;
    add_joint_spans(&detector->spans, &copy.access, 0, OWNER_COPY);
    add_joint_spans(&detector->spans, access, 0, OWNER_WARP);
    find_overlaps(&detector->search, &detector->spans,
                  &(struct overlap_handler){detector->block.facts->table, &detector->block, found});
}

void copies_take_access(struct interval_detector *detector, const struct access *access) {
    struct pending_copies *copies = &detector->copies[access->warp];
    bool is_copy = logical_thread_of(detector->block.facts->table, access->usage) == BY_COPIES;
    if ((!is_copy && !copies->list.count) || !may_race(detector->block.facts, access))
        return;
    struct range extent = extent_of_access(access);
    FOR_EACH (copy, copies->list)
        if (overlap(extent_of_access(&copy->access), extent))
            compare(detector, *copy, access);
    if (is_copy)
        PUSH(copies->list) = (struct pending_copy){*access, copies->epoch};
}

/* Afterwards each copy is of `lanes` alone, or of none of them. So its lanes complete together. */
static void split(struct pending_copies *copies, uint32_t lanes) {
    for (size_t i = copies->list.count; i-- > 0;) {
        struct pending_copy whole = copies->list.items[i];
        uint32_t own = whole.access.shape.lanes;
        if (!(own & lanes) || !(own & ~lanes))
            continue;
        copies->list.items[i].access = access_of_lane(&whole.access, (unsigned)__builtin_ctz(own));
        FOR_EACH_BIT (lane, own & (own - 1))
            PUSH(copies->list) =
                (struct pending_copy){access_of_lane(&whole.access, lane), whole.epoch};
    }
}

static bool has_completed(const struct async_groups *groups, const struct pending_copy *copy) {
    FOR_EACH (group, groups->completed)
        if ((group->lanes & copy->access.shape.lanes) && copy->epoch < group->before)
            return true;
    return false;
}

void copies_take_event(struct interval_detector *detector, unsigned warp,
                       const struct rt_event *event) {
    struct pending_copies *copies = &detector->copies[warp];
    /* A group that is committed while no copy is pending can complete none. */
    if (!copies->list.count || !async_groups_take(&copies->groups, event, ++copies->epoch))
        return;
    split(copies, event->shape.lanes);
    FOR_EACH (copy, copies->list)
        if (has_completed(&copies->groups, copy))
            interval_add_access(detector, &copy->access);
    KEEP_IF(copy, copies->list, !has_completed(&copies->groups, copy));
}

void copies_resume(struct interval_detector *detector, unsigned warp) {
    FOR_EACH (copy, detector->copies[warp].list)
        interval_add_access(detector, &copy->access);
}
