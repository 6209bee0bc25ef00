#include "analyzer/explain/explanation.h"

#include "analyzer/cache/results.h"
#include "analyzer/clocks/script.h"

struct explanation *explanation_create(struct recording *recording) {
    return PUSH(recording->chunks) = zeroed(1, sizeof(struct explanation));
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

static void carry_small(struct note *note, uint8_t *value, unsigned limit) {
    *value = (uint8_t)carry_below(note, *value, limit);
}

void carry_explanation(struct note *note, const struct process *process,
                       struct explanation *explanation) {
    carry_small(note, &explanation->remedy, REMEDY_COUNT);
    carry_small(note, &explanation->effect, EFFECT_REMAINS + 1);
    carry_small(note, &explanation->first, BOTH_SIDES);
    carry_small(note, &explanation->agent, AGENT_KINDS);
    explanation->circumstances = (uint32_t)carry(note, explanation->circumstances);
    for (size_t i = 0; i < LANDMARK_COUNT; i++)
        explanation->landmarks[i] = carry_frame(note, process, explanation->landmarks[i]);
    explanation->moment_count =
        (uint32_t)carry_below(note, explanation->moment_count, MAX_MOMENTS + 1);
    for (size_t i = 0; i < explanation->moment_count; i++) {
        struct moment *moment = &explanation->moments[i];
        carry_small(note, &moment->kind, MOMENT_KINDS);
        carry_small(note, &moment->side, BOTH_SIDES + 1);
        carry_small(note, &moment->scope, RT_SCOPE_SYSTEM + 1);
        moment->frame = carry_frame(note, process, moment->frame);
    }
    explanation->contested_count =
        (uint32_t)carry_below(note, explanation->contested_count, MAX_CONTESTED + 1);
    carry_bytes(note, explanation->contested,
                explanation->contested_count * sizeof *explanation->contested);
}
