/* This is a search from each site, and no data-flow problem, since it must keep paths apart.
 * Beside the fences so far, a path remembers its callers, and the value of one predicate that
 * guards a fence: `@P0 MEMBAR; @P0 STG` has no path to the store without the fence. */
#include "recorder/code/cubin/site_paths.h"

#include "recorder/abi/site_annotations.h"
#include "recorder/code/cubin/instruction.h"
#include "recorder/code/flow/graph.h"
#include "support/vector.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    REMEMBERED_CALLERS = 4,
    STATES_PER_NODE = 32,
};

struct path {
    uint32_t returns_to[REMEMBERED_CALLERS]; /* Innermost first; 0 if unknown. */
    uint16_t facts;                          /* As PATH_POSSIBLE. */
    uint16_t true_guard;
};

struct state {
    struct path path;
    uint32_t node;
    uint32_t earlier; /* 1 + the last state at the same node. */
};

struct search {
    const struct kernel_graph *kernel;
    struct state *states;
    uint32_t count, capacity;
    uint32_t *latest;      /* For each node, 1 + its last state. */
    uint32_t *summaries;   /* For each node, that of the paths which end there. */
    unsigned fence_guards; /* The predicates that guard a fence, as a mask. */
    bool overflowed;
};

/* Turns the lookahead after a node into the one before it. */
static uint64_t lookahead_before(const struct kernel_graph *kernel, uint32_t node, uint64_t after) {
    if (node == kernel->count)
        return after;
    const struct instruction *instruction = kernel->nodes[node].instruction;
    bool is_fence = instruction->acquires || instruction->proxy_spaces ||
                    instruction->narrow_mask || (instruction->traits & TRAIT_COMMITS);
    bool stops = surely_calls_back(instruction) && !instruction->control.is_predicated;
    return (stops ? 0 : after) | instruction->signals | (is_fence ? AHEAD_FENCE : 0U) |
           (kernel->nodes[node].is_merged ? AHEAD_MERGED_ATOMIC : 0U);
}

static void transfer(const void *kernel, const struct flow_edge *edge, uint64_t *lookahead) {
    *lookahead = lookahead_before(kernel, edge->to, *lookahead);
}

uint64_t *find_lookaheads(const struct kernel_graph *kernel) {
    uint64_t *facts = calloc(flow_fact_words(kernel->graph, 1), sizeof *facts);
    if (facts)
        flow_solve(kernel->graph, (struct flow_problem){FLOW_BACKWARD, 1, transfer, kernel}, facts);
    return facts;
}

static void enter(struct search *search, uint32_t node, struct path path) {
    if (node >= search->kernel->count)
        return;
    for (uint32_t at = search->latest[node]; at; at = search->states[at - 1].earlier)
        if (memcmp(&search->states[at - 1].path, &path, sizeof path) == 0)
            return;
    search->overflowed |= search->count == search->capacity;
    if (search->overflowed)
        return;
    search->states[search->count++] = (struct state){path, node, search->latest[node]};
    search->latest[node] = search->count;
}

static void return_from_call(struct search *search, struct path path) {
    uint32_t known = path.returns_to[0];
    memmove(path.returns_to, path.returns_to + 1, sizeof path.returns_to - sizeof known);
    path.returns_to[REMEMBERED_CALLERS - 1] = 0;
    if (known)
        enter(search, known, path);
    else
        FOR_EACH (edge, search->kernel->graph->nodes[search->kernel->count].out)
            enter(search, edge->to, path);
}

static uint16_t facts_after(const struct instruction *instruction, uint16_t facts) {
    uint64_t commits = rt_unpack(facts, PATH_COMMITS) * 2 + 1;
    return (uint16_t)(facts | rt_pack((1U << instruction->releases) - 1, PATH_RELEASES) |
                      rt_pack((1U << instruction->acquires) - 1, PATH_ACQUIRES) |
                      rt_pack(instruction->proxy_spaces, PATH_PROXIES) |
                      rt_pack(instruction->narrow_mask != 0, PATH_HAS_NARROW_MASK) |
                      rt_pack(instruction->traits & TRAIT_COMMITS ? commits : 0, PATH_COMMITS));
}

/* Goes on from an instruction that has run. */
static void leave(struct search *search, uint32_t node, struct path path) {
    const struct instruction *instruction = search->kernel->nodes[node].instruction;
    path.facts = facts_after(instruction, path.facts);
    if (may_set_predicate(instruction, path.true_guard % GUARD_NEGATED))
        path.true_guard = GUARD_ALWAYS;
    struct path jumped = path;
    if (instruction->calls) {
        memmove(jumped.returns_to + 1, path.returns_to, sizeof path.returns_to - sizeof node);
        jumped.returns_to[0] = node + 1;
    }
    struct flow_edges out = search->kernel->graph->nodes[node].out;
    while (out.count > 0) {
        const struct flow_edge *edge = &out.items[--out.count];
        if (edge->kind == FLOW_RETURN)
            return_from_call(search, path);
        else if (edge->kind != FLOW_SKIP)
            enter(search, edge->to, edge->kind == FLOW_NEXT ? path : jumped);
    }
}

static bool is_tracked(const struct search *search, const struct instruction *instruction) {
    return (search->fence_guards >> instruction->control.guard % GUARD_NEGATED & 1) &&
           has_thread_guard(instruction);
}

static void add_to_summary(uint32_t *summary, uint16_t facts) {
    uint64_t certain = *summary ? rt_unpack(*summary, PATH_CERTAIN) & facts : facts;
    *summary = (uint32_t)(rt_unpack(*summary, PATH_POSSIBLE) | facts |
                          rt_pack(certain, PATH_CERTAIN) | rt_pack(1, PATH_EXISTS));
}

static void advance(struct search *search, struct state state) {
    const struct instruction *instruction = search->kernel->nodes[state.node].instruction;
    uint16_t guard = instruction->control.guard;
    struct path run = state.path;
    struct path skipped = state.path;
    bool tracked = is_tracked(search, instruction);
    if (tracked) {
        run.true_guard = guard;
        skipped.true_guard = guard ^ GUARD_NEGATED;
    }
    if (instruction->control.is_predicated && !(tracked && state.path.true_guard == guard))
        enter(search, state.node + 1, skipped);
    if (tracked && state.path.true_guard == skipped.true_guard)
        return;
    if (may_call_back(instruction) || instruction->signals)
        add_to_summary(&search->summaries[state.node], run.facts);
    if (!surely_calls_back(instruction))
        leave(search, state.node, run);
}

static void search_from(struct search *search, uint32_t from, path_visitor *visit, void *context) {
    struct path path = {.true_guard = GUARD_ALWAYS};
    assert(search->count == 0);
    if (from == FROM_THE_START) {
        enter(search, search->kernel->entry, path);
    } else {
        const struct instruction *instruction = search->kernel->nodes[from].instruction;
        path.true_guard =
            is_tracked(search, instruction) ? instruction->control.guard : GUARD_ALWAYS;
        leave(search, from, path);
    }
    for (uint32_t i = 0; i < search->count; i++)
        advance(search, search->states[i]);
    for (; search->count > 0; search->count--) {
        uint32_t node = search->states[search->count - 1].node;
        if (search->summaries[node])
            visit(context, from, node, search->summaries[node]);
        search->latest[node] = search->summaries[node] = 0;
    }
}

bool visit_site_paths(const struct kernel_graph *kernel, const uint64_t *lookaheads,
                      path_visitor *visit, void *context) {
    struct search search = {kernel, .capacity = (kernel->count + 1) * STATES_PER_NODE};
    search.states = malloc(search.capacity * sizeof *search.states);
    search.latest = calloc(kernel->count + 1, sizeof *search.latest);
    search.summaries = calloc(kernel->count + 1, sizeof *search.summaries);
    search.overflowed = !search.states || !search.latest || !search.summaries;
    for (uint32_t i = 0; i < kernel->count; i++) {
        const struct instruction *instruction = kernel->nodes[i].instruction;
        if ((instruction->acquires || instruction->proxy_spaces) &&
            instruction->control.is_predicated)
            search.fence_guards |= 1U << instruction->control.guard % GUARD_NEGATED;
    }
    if (!search.overflowed && kernel->entry < kernel->count &&
        lookahead_before(kernel, kernel->entry, lookaheads[kernel->entry]))
        search_from(&search, FROM_THE_START, visit, context);
    for (uint32_t i = 0; !search.overflowed && i < kernel->count; i++)
        if (lookaheads[i] && may_call_back(kernel->nodes[i].instruction))
            search_from(&search, i, visit, context);
    free(search.states);
    free(search.latest);
    free(search.summaries);
    return !search.overflowed;
}
