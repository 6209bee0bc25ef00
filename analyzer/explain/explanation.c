#include "analyzer/explain/explanation.h"

#include "analyzer/cache/codecs.h"
#include "analyzer/clocks/script.h"

struct explanation *explanation_create(struct pool *pool) {
    return PUSH(pool->blocks) = zeroed(1, sizeof(struct explanation));
}

void add_moment(struct explanation *explanation, struct moment moment) {
    if (explanation->moment_count < MAX_MOMENTS)
        explanation->moments[explanation->moment_count++] = moment;
}

void set_contested(struct explanation *explanation, const struct ranges *bytes) {
    explanation->contested_count = 0;
    FOR_EACH (range, bytes->list)
        if (explanation->contested_count < MAX_CONTESTED)
            explanation->contested[explanation->contested_count++] =
                (struct range){range->start % SHARED_BASE, range->end % SHARED_BASE};
}

static void serialize_small(struct cache_entry *entry, uint8_t *value, unsigned limit) {
    *value = (uint8_t)serialize_bounded(entry, *value, limit);
}

void serialize_explanation(struct cache_entry *entry, const struct process *process,
                           struct explanation *explanation) {
    serialize_small(entry, &explanation->remedy, REMEDY_COUNT);
    serialize_small(entry, &explanation->effect, EFFECT_REMAINS + 1);
    serialize_small(entry, &explanation->first, BOTH_SIDES);
    serialize_small(entry, &explanation->agent, AGENT_KINDS);
    explanation->circumstances = (uint32_t)serialize_word(entry, explanation->circumstances);
    for (size_t i = 0; i < LANDMARK_COUNT; i++)
        explanation->landmarks[i] = serialize_frame(entry, process, explanation->landmarks[i]);
    explanation->moment_count =
        (uint32_t)serialize_bounded(entry, explanation->moment_count, MAX_MOMENTS + 1);
    for (size_t i = 0; i < explanation->moment_count; i++) {
        struct moment *moment = &explanation->moments[i];
        serialize_small(entry, &moment->kind, MOMENT_KINDS);
        serialize_small(entry, &moment->side, BOTH_SIDES + 1);
        serialize_small(entry, &moment->scope, RT_SCOPE_SYSTEM + 1);
        moment->frame = serialize_frame(entry, process, moment->frame);
    }
    explanation->contested_count =
        (uint32_t)serialize_bounded(entry, explanation->contested_count, MAX_CONTESTED + 1);
    serialize_bytes(entry, explanation->contested,
                    explanation->contested_count * sizeof *explanation->contested);
}
