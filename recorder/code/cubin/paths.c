#include "recorder/code/cubin/paths.h"

#include "recorder/code/cubin/jumps.h"

#include <stdlib.h>

struct walk {
    const struct code *code;
    const struct path_rule *rule;
    uint8_t *facts;
    bool has_news;
};

/* Goes straight on from `index` for as long as that adds facts. */
static void run_from(struct walk *walk, size_t index, uint8_t facts) {
    for (; index < walk->code->count && (facts & ~walk->facts[index]); index++) {
        const struct instruction *instruction = &walk->code->instructions[index];
        walk->has_news = true;
        walk->facts[index] |= facts;
        if (instruction->control.ends_path)
            return;
        facts = walk->rule->after(instruction, walk->facts[index], walk->rule->context);
    }
}

static void take_jump(void *context, size_t from, size_t to) {
    struct walk *walk = context;
    run_from(walk, to, walk->facts[from]);
}

uint8_t *follow_paths(const struct code *code, const struct path_rule *rule) {
    struct walk walk = {code, rule, calloc(code->count + 1, 1)};
    if (!walk.facts)
        return NULL;
    run_from(&walk, 0, rule->at_start);
    while (walk.has_news) {
        walk.has_news = false;
        visit_jumps(code, take_jump, &walk);
    }
    return walk.facts;
}
