/* A search from each site. Beside the fences so far, a path remembers its callers, and the value of
 * one predicate that guards a fence: `@P0 MEMBAR; @P0 STG` has no path to the store without it. */
#include "recorder/code/cubin/passages.h"

#include "recorder/abi/site_annotations.h"
#include "recorder/code/cubin/operands.h"

#include <stdlib.h>
#include <string.h>

enum {
    REMEMBERED_CALLERS = 4,
    STATES_PER_STEP = 32,
};

struct path {
    uint32_t returns_to[REMEMBERED_CALLERS]; /* Innermost first; 0 if unknown. */
    uint16_t facts;                          /* As PASSAGE_ON_SOME_PATH. */
    uint16_t true_guard;
};

struct state {
    struct path path;
    uint32_t step;
    uint32_t earlier; /* 1 + the last state at the same step. */
};

struct search {
    const struct flow *flow;
    struct state *states;
    uint32_t count, capacity;
    uint32_t *latest;   /* For each step, 1 + its last state. */
    uint32_t *passages; /* For each step, the one that ends there. */
    unsigned fence_guards;
    bool overflowed;
};

static uint32_t own_prospect(const struct step *step) {
    const struct instruction *instruction = step->instruction;
    bool is_fence = instruction->acquires || (instruction->traits & TRAIT_COMMITS);
    return instruction->signals | (is_fence ? PROSPECT_FENCE : 0U) |
           (step->is_merged ? PROSPECT_MERGED_ATOMIC : 0U);
}

static uint32_t prospect_at(const struct flow *flow, const uint32_t *prospects, uint32_t index) {
    const struct instruction *instruction = flow->steps[index].instruction;
    bool stops = surely_calls_back(instruction) && !instruction->control.is_predicated;
    return own_prospect(&flow->steps[index]) | (stops ? 0 : prospects[index]);
}

uint32_t *find_prospects(const struct flow *flow) {
    uint32_t *prospects = calloc(flow->count + 1, sizeof *prospects);
    uint32_t after_calls = 0;
    for (bool has_news = prospects != NULL; has_news;) {
        has_news = false;
        for (uint32_t i = flow->count; i-- > 0;) {
            const struct step *step = &flow->steps[i];
            const struct control *control = &step->instruction->control;
            uint32_t next = i + 1 < flow->count ? prospect_at(flow, prospects, i + 1) : 0;
            uint32_t found = (step->goes_on || control->is_predicated ? next : 0) |
                             (control->returns ? after_calls : 0);
            for (uint32_t jump = step->first_jump; jump < step[1].first_jump; jump++)
                found |= prospect_at(flow, prospects, flow->jumps[jump]);
            uint32_t after_call = step->instruction->calls ? next : 0;
            has_news |= found != prospects[i] || (after_call & ~after_calls);
            prospects[i] = found;
            after_calls |= after_call;
        }
    }
    return prospects;
}

static void enter(struct search *search, uint32_t step, struct path path) {
    if (step >= search->flow->count)
        return;
    for (uint32_t at = search->latest[step]; at; at = search->states[at - 1].earlier)
        if (memcmp(&search->states[at - 1].path, &path, sizeof path) == 0)
            return;
    search->overflowed |= search->count == search->capacity;
    if (search->overflowed)
        return;
    search->states[search->count++] = (struct state){path, step, search->latest[step]};
    search->latest[step] = search->count;
}

static void return_from_call(struct search *search, struct path path) {
    uint32_t known = path.returns_to[0];
    memmove(path.returns_to, path.returns_to + 1, sizeof path.returns_to - sizeof known);
    path.returns_to[REMEMBERED_CALLERS - 1] = 0;
    if (known)
        enter(search, known, path);
    for (uint32_t i = 0; !known && i < search->flow->count; i++)
        if (search->flow->steps[i].instruction->calls)
            enter(search, i + 1, path);
}

static uint16_t facts_after(const struct instruction *instruction, uint16_t facts) {
    uint64_t commits = rt_unpack(facts, PASSAGE_COMMITS) * 2 + 1;
    return (uint16_t)(facts | rt_pack((1U << instruction->releases) - 1, PASSAGE_RELEASES) |
                      rt_pack((1U << instruction->acquires) - 1, PASSAGE_ACQUIRES) |
                      rt_pack(instruction->traits & TRAIT_COMMITS ? commits : 0, PASSAGE_COMMITS));
}

static void leave(struct search *search, uint32_t index, struct path path) {
    const struct step *step = &search->flow->steps[index];
    path.facts = facts_after(step->instruction, path.facts);
    if (may_set_predicate(step->instruction, path.true_guard % GUARD_NEGATED))
        path.true_guard = GUARD_ALWAYS;
    if (step->goes_on)
        enter(search, index + 1, path);
    if (step->instruction->control.returns)
        return_from_call(search, path);
    if (step->instruction->calls) {
        memmove(path.returns_to + 1, path.returns_to, sizeof path.returns_to - sizeof index);
        path.returns_to[0] = index + 1;
    }
    for (uint32_t jump = step->first_jump; jump < step[1].first_jump; jump++)
        enter(search, search->flow->jumps[jump], path);
}

static bool is_tracked(const struct search *search, const struct instruction *instruction) {
    return (search->fence_guards >> instruction->control.guard % GUARD_NEGATED & 1) &&
           has_thread_guard(instruction);
}

static void note_passage(uint32_t *passage, uint16_t facts) {
    uint64_t certain = *passage ? rt_unpack(*passage, PASSAGE_ON_EVERY_PATH) & facts : facts;
    *passage = (uint32_t)(rt_unpack(*passage, PASSAGE_ON_SOME_PATH) | facts |
                          rt_pack(certain, PASSAGE_ON_EVERY_PATH) | rt_pack(1, PASSAGE_EXISTS));
}

static void advance(struct search *search, struct state state) {
    const struct instruction *instruction = search->flow->steps[state.step].instruction;
    uint16_t guard = instruction->control.guard;
    struct path run = state.path;
    struct path skipped = state.path;
    bool tracked = is_tracked(search, instruction);
    if (tracked) {
        run.true_guard = guard;
        skipped.true_guard = guard ^ GUARD_NEGATED;
    }
    if (instruction->control.is_predicated && !(tracked && state.path.true_guard == guard))
        enter(search, state.step + 1, skipped);
    if (tracked && state.path.true_guard == skipped.true_guard)
        return;
    if (may_call_back(instruction) || instruction->signals)
        note_passage(&search->passages[state.step], run.facts);
    if (!surely_calls_back(instruction))
        leave(search, state.step, run);
}

static void search_from(struct search *search, uint32_t from, passage_visitor *visit,
                        void *context) {
    struct path path = {.true_guard = GUARD_ALWAYS};
    if (from == FROM_THE_START) {
        enter(search, search->flow->entry, path);
    } else {
        const struct instruction *instruction = search->flow->steps[from].instruction;
        path.true_guard =
            is_tracked(search, instruction) ? instruction->control.guard : GUARD_ALWAYS;
        leave(search, from, path);
    }
    for (uint32_t i = 0; i < search->count; i++)
        advance(search, search->states[i]);
    for (; search->count > 0; search->count--) {
        uint32_t step = search->states[search->count - 1].step;
        if (search->passages[step])
            visit(context, from, step, search->passages[step]);
        search->latest[step] = search->passages[step] = 0;
    }
}

bool visit_passages(const struct flow *flow, const uint32_t *prospects, passage_visitor *visit,
                    void *context) {
    struct search search = {flow, .capacity = (flow->count + 1) * STATES_PER_STEP};
    search.states = malloc(search.capacity * sizeof *search.states);
    search.latest = calloc(flow->count + 1, sizeof *search.latest);
    search.passages = calloc(flow->count + 1, sizeof *search.passages);
    search.overflowed = !search.states || !search.latest || !search.passages;
    for (uint32_t i = 0; i < flow->count; i++) {
        const struct instruction *instruction = flow->steps[i].instruction;
        if (instruction->acquires && instruction->control.is_predicated)
            search.fence_guards |= 1U << instruction->control.guard % GUARD_NEGATED;
    }
    if (!search.overflowed && flow->entry < flow->count &&
        prospect_at(flow, prospects, flow->entry))
        search_from(&search, FROM_THE_START, visit, context);
    for (uint32_t i = 0; !search.overflowed && i < flow->count; i++)
        if (prospects[i] && may_call_back(flow->steps[i].instruction))
            search_from(&search, i, visit, context);
    free(search.states);
    free(search.latest);
    free(search.passages);
    return !search.overflowed;
}
