/* Explains a race between launches, copies and other work. */
#include "analyzer/explain/explain_pass.h"

static enum remedy remedy_for(const struct stream_race *race) {
    if (race->starts_early)
        return REMEDY_GRID_WAIT;
    if (race->works[0]->is_on_host || race->works[1]->is_on_host)
        return REMEDY_HOST_WAIT;
    if (race->works[0]->is_staged)
        return REMEDY_UPLOAD_WAIT;
    uint64_t graph_launch = graph_launch_of(race->works[0]);
    return graph_launch && graph_launch == graph_launch_of(race->works[1]) ? REMEDY_GRAPH_EDGE
                                                                           : REMEDY_EVENT;
}

static struct timeline_event event_of_work(const struct work *work, uint8_t side) {
    if (work->launch)
        return (struct timeline_event){TIMELINE_LAUNCH, side, .frame = work->launch->frame};
    enum timeline_kind kind = work->kind == WORK_COPY   ? TIMELINE_COPY
                              : work->kind == WORK_FILL ? TIMELINE_FILL
                                                        : TIMELINE_CALL;
    return (struct timeline_event){(uint8_t)kind, side,
                                   .frame = (uint32_t)transfer_of(work)->stack};
}

static bool has_location(const struct work *work) {
    return work->kind == WORK_KERNEL || transfer_of(work)->stack;
}

static struct timeline_event last_before_both(const struct stream_race *race) {
    for (const struct work *work = race->works[0]; work-- > race->timeline->works.items;)
        if (has_location(work) && is_before(race->timeline, work, race->works[0]) &&
            is_before(race->timeline, work, race->works[1]))
            return event_of_work(work, BOTH_SIDES);
    return (struct timeline_event){TIMELINE_GAP};
}

static struct timeline_event first_after_both(const struct stream_race *race) {
    const struct work *end = race->timeline->works.items + race->timeline->works.count;
    for (const struct work *work = race->works[1] + 1; work < end; work++)
        if (has_location(work) && is_before(race->timeline, race->works[0], work) &&
            is_before(race->timeline, race->works[1], work))
            return event_of_work(work, BOTH_SIDES);
    return (struct timeline_event){TIMELINE_GAP};
}

static void add_if_any(struct explanation *explanation, struct timeline_event event) {
    if (event.kind != TIMELINE_GAP)
        add_to_timeline(explanation, event);
}

struct racing_work racing_work_of(const struct timeline *timeline, const struct work *work) {
    return (struct racing_work){number_of_work(timeline, work), work->launch
                                                                    ? work->launch->config->stream
                                                                    : transfer_of(work)->stream};
}

void explain_stream_race(const struct stream_race *race, struct explanation *explanation) {
    *explanation = (struct explanation){(uint8_t)remedy_for(race), OUTCOME_REMOVED};
    add_if_any(explanation, last_before_both(race));
    for (uint8_t side = 0; side < 2; side++) {
        explanation->works[side] = racing_work_of(race->timeline, race->works[side]);
        if (race->works[side]->launch)
            add_to_timeline(explanation, event_of_work(race->works[side], side));
        add_to_timeline(explanation, (struct timeline_event){TIMELINE_CONFLICT, side});
    }
    add_if_any(explanation, race->starts_early
                                ? (struct timeline_event){TIMELINE_GRID_WAIT, BOTH_SIDES}
                                : first_after_both(race));
}

static void add_conflict(struct explanation *explanation, struct range bytes) {
    struct ranges all = {0};
    for (size_t i = 0; i < explanation->conflict_count; i++)
        PUSH(all.list) = explanation->conflicts[i];
    ranges_insert(&all, bytes);
    set_conflicts(explanation, &all);
    RELEASE(all.list);
}

void try_stream_remedy(const struct stream_race *race, const struct witness *witness,
                       bool is_reversed) {
    struct explanation *explanation = witness->explanation;
    bool is_tried = explanation->outcome != OUTCOME_UNTRIED;
    if (is_tried && remedy_for(race) != explanation->remedy)
        explanation->outcome = OUTCOME_REMAINS;
    else if (is_tried && is_reversed)
        explanation->qualifiers |= NEEDS_BOTH_WAYS;
    if (race->works[0]->launch == witness->sides[0].launch &&
        race->works[1]->launch == witness->sides[1].launch &&
        explanation->conflict_count < MAX_CONFLICTS)
        add_conflict(explanation, race->bytes);
}
