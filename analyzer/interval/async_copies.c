#include "analyzer/interval/async_copies.h"

#include "analyzer/accesses/races.h"

enum {
    OWNER_COPY,
    OWNER_WARP,
};

static void found(void *context, const struct span *a, const struct span *b, uint64_t address) {
    struct phase *phase = context;
    uint32_t block = phase->block->index;
    struct race race = {phase->facts,
                        REACH_WARP,
                        {a, b},
                        {block, block},
                        address,
                        .is_pending = true,
                        .suspects = phase->suspects};
    struct witness *witness = note_race(&phase->result->findings, &race);
    if (witness && race.spans[1]->owner == OWNER_COPY && !witness->sides[1].party.writes)
        turn_into_war(witness);
}

static void compare(struct phase *phase, const struct pending_copy *copy,
                    const struct access *access) {
    struct access started = copy->access;
    started.count = copy->may_grow ? 1 : started.count;
    phase->spans.list.count = 0;
    add_joint_spans(&phase->spans, &started, 0, OWNER_COPY);
    add_joint_spans(&phase->spans, access, 0, OWNER_WARP);
    find_overlaps(&phase->search, &phase->spans,
                  &(struct overlap_handler){phase->facts->table, phase, found, NULL});
}

void copies_take_access(struct async_copies *copies, struct phase *phase,
                        const struct access *access) {

    bool is_copy = usage_site(phase->facts->table, access->usage)->operation == RT_OP_ASYNC_COPY;
    if ((!is_copy && !copies->list.count) || !may_race(phase->facts, access))
        return;
    struct range extent = extent_of_access(access);
    FOR_EACH (copy, copies->list)
        if (overlap(extent_of_access(&copy->access), extent))
            compare(phase, copy, access);
    if (is_copy)
        PUSH(copies->list) = (struct pending_copy){*access, 0, true};
}

/* Afterwards each copy is of `lanes` alone, or of none of them. */
static void split(struct async_copies *copies, uint32_t lanes) {
    for (size_t i = copies->list.count; i-- > 0;) {
        struct pending_copy whole = copies->list.items[i];
        uint32_t own = whole.access.shape.lanes;
        if (!(own & lanes) || !(own & ~lanes))
            continue;
        copies->list.items[i].access = access_of_lane(&whole.access, (unsigned)__builtin_ctz(own));
        FOR_EACH_BIT (lane, own & (own - 1))
            PUSH(copies->list) =
                (struct pending_copy){access_of_lane(&whole.access, lane), whole.commits};
    }
}

void copies_take_event(struct async_copies *copies, struct phase *phase,
                       const struct rt_event *event) {
    bool commits = event->kind == RT_EVENT_COMMIT_COPIES;
    bool awaits = event->kind == RT_EVENT_AWAIT_COPIES;
    if (commits || awaits)
        split(copies, event->shape.lanes);
    size_t kept = 0;
    FOR_EACH (copy, copies->list) {
        bool is_meant = copy->access.shape.lanes & event->shape.lanes;
        copy->may_grow = false;
        copy->commits += commits && is_meant;
        if (awaits && is_meant && copy->commits > event->argument)
            phase_add_access(phase, copy->access);
        else
            copies->list.items[kept++] = *copy;
    }
    copies->list.count = kept;
}

void copies_resume(const struct async_copies *copies, struct phase *phase) {
    FOR_EACH (copy, copies->list)
        phase_add_access(phase, copy->access);
}
