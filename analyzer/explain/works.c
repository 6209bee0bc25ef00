#include "analyzer/explain/works.h"

static uint64_t graph_launch_of(const struct work *work) {
    return work->launch ? work->launch->record.graph.launch : work->transfer.graph.launch;
}

static enum remedy remedy_for(const struct racing_works *pair) {
    if (pair->overtakes)
        return REMEDY_GRID_WAIT;
    uint64_t graph_launch = graph_launch_of(pair->works[0]);
    return graph_launch && graph_launch == graph_launch_of(pair->works[1]) ? REMEDY_GRAPH_EDGE
                                                                           : REMEDY_EVENT;
}

static struct moment moment_of_work(const struct work *work, uint8_t side) {
    if (work->launch)
        return (struct moment){MOMENT_LAUNCH, side, .frame = work->launch->frame};
    enum moment_kind kind = work->kind == WORK_COPY   ? MOMENT_COPY
                            : work->kind == WORK_FILL ? MOMENT_FILL
                                                      : MOMENT_CALL;
    return (struct moment){(uint8_t)kind, side, .frame = (uint32_t)work->transfer.stack};
}

static bool has_place(const struct work *work) {
    return work->kind == WORK_KERNEL || work->transfer.stack;
}

static struct moment last_before_both(const struct racing_works *pair) {
    for (const struct work *work = pair->works[0]; work-- > pair->timeline->works.items;)
        if (has_place(work) && is_before(pair->timeline, work, pair->works[0]) &&
            is_before(pair->timeline, work, pair->works[1]))
            return moment_of_work(work, BOTH_SIDES);
    return (struct moment){MOMENT_GAP};
}

static struct moment first_after_both(const struct racing_works *pair) {
    const struct work *end = pair->timeline->works.items + pair->timeline->works.count;
    for (const struct work *work = pair->works[1] + 1; work < end; work++)
        if (has_place(work) && is_before(pair->timeline, pair->works[0], work) &&
            is_before(pair->timeline, pair->works[1], work))
            return moment_of_work(work, BOTH_SIDES);
    return (struct moment){MOMENT_GAP};
}

static void add_if_any(struct explanation *explanation, struct moment moment) {
    if (moment.kind != MOMENT_GAP)
        add_moment(explanation, moment);
}

void explain_works(const struct racing_works *pair, struct explanation *explanation) {
    *explanation = (struct explanation){(uint8_t)remedy_for(pair), EFFECT_REMOVED};
    add_if_any(explanation, last_before_both(pair));
    for (uint8_t side = 0; side < 2; side++) {
        if (pair->works[side]->launch)
            add_moment(explanation, moment_of_work(pair->works[side], side));
        add_moment(explanation, (struct moment){MOMENT_CONFLICT, side});
    }
    add_if_any(explanation, pair->overtakes ? (struct moment){MOMENT_GRID_WAIT, BOTH_SIDES}
                                            : first_after_both(pair));
}

static void add_contested(struct explanation *explanation, struct range bytes) {
    struct ranges all = {0};
    for (size_t i = 0; i < explanation->contested_count; i++)
        PUSH(all.list) = explanation->contested[i];
    ranges_insert(&all, bytes);
    set_contested(explanation, &all);
    RELEASE(all.list);
}

void try_remedy_on_works(const struct racing_works *pair, const struct witness *witness,
                         struct explanation *explanation) {
    if (remedy_for(pair) != explanation->remedy)
        explanation->effect = EFFECT_REMAINS;
    else if (!is_same_party(pair->parties[0], witness->sides[0].party))
        explanation->circumstances |= NEEDS_BOTH_WAYS;
    if (pair->works[0]->launch == witness->sides[0].launch &&
        pair->works[1]->launch == witness->sides[1].launch &&
        explanation->contested_count < MAX_CONTESTED)
        add_contested(explanation, pair->bytes);
}
