#include "analyzer/explain/explanation.h"

#include "analyzer/accesses/accesses.h"

struct explanation *explanation_create(struct pool *pool) {
    return PUSH(pool->blocks) = zeroed(1, sizeof(struct explanation));
}

void add_to_timeline(struct explanation *explanation, struct timeline_event event) {
    if (explanation->timeline_count < MAX_TIMELINE_EVENTS)
        explanation->timeline[explanation->timeline_count++] = event;
}

void set_conflicts(struct explanation *explanation, const struct ranges *bytes) {
    explanation->conflict_count = 0;
    FOR_EACH (range, bytes->list)
        if (explanation->conflict_count < MAX_CONFLICTS)
            explanation->conflicts[explanation->conflict_count++] =
                (struct range){range->start % SHARED_BASE, range->end % SHARED_BASE};
}

static void serialize_small(struct cache_entry *entry, uint8_t *value, unsigned limit) {
    *value = (uint8_t)serialize_bounded(entry, *value, limit);
}

void serialize_explanation(struct cache_entry *entry, const struct process *process,
                           struct explanation *explanation) {
    serialize_small(entry, &explanation->remedy, REMEDY_COUNT);
    serialize_small(entry, &explanation->outcome, OUTCOME_REMAINS + 1);
    serialize_small(entry, &explanation->first, BOTH_SIDES);
    serialize_small(entry, &explanation->by, LOGICAL_THREAD_KINDS);
    explanation->qualifiers = (uint32_t)serialize_word(entry, explanation->qualifiers);
    for (size_t i = 0; i < RELATED_COUNT; i++)
        explanation->related[i] = serialize_frame(entry, process, explanation->related[i]);
    explanation->timeline_count =
        (uint32_t)serialize_bounded(entry, explanation->timeline_count, MAX_TIMELINE_EVENTS + 1);
    for (size_t i = 0; i < explanation->timeline_count; i++) {
        struct timeline_event *event = &explanation->timeline[i];
        serialize_small(entry, &event->kind, TIMELINE_KINDS);
        serialize_small(entry, &event->side, BOTH_SIDES + 1);
        serialize_small(entry, &event->scope, RT_SCOPE_SYSTEM + 1);
        event->frame = serialize_frame(entry, process, event->frame);
    }
    explanation->conflict_count =
        (uint32_t)serialize_bounded(entry, explanation->conflict_count, MAX_CONFLICTS + 1);
    serialize_bytes(entry, explanation->conflicts,
                    explanation->conflict_count * sizeof *explanation->conflicts);
}
