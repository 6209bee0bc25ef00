#include "recorder/code/flow/triggers.h"

#include "racetape/kernels.h"

enum fact {
    NOT_WAITED = 1 << 0, /* These three hold on some path to a node. */
    WAITED = 1 << 1,
    TRIGGERED = 1 << 2,
    TRIGGER_AHEAD = 1 << 3, /* On some path from it, before a barrier of the whole block. */
    TRIGGER_NEXT = 1 << 4,  /* Likewise, before any synchronisation. */
    SITE_FLAGS = RT_SITE_BESIDE_TRIGGER | RT_SITE_MAYBE_BESIDE_TRIGGER,
};

struct analysis {
    const uint8_t *roles;
    const uint64_t *facts;
};

static bool surely(uint8_t role, enum grid_role what) {
    return (role & what) && !(role & ROLE_MAY_BE_SKIPPED);
}

static void pass_history(const void *context, const struct flow_edge *edge, uint64_t *facts) {
    uint8_t role = ((const struct analysis *)context)->roles[edge->from];
    if (*facts)
        *facts = (*facts & ~(surely(role, ROLE_WAITS) ? (uint64_t)NOT_WAITED : 0)) |
                 (role & ROLE_WAITS ? WAITED : 0U) | (role & ROLE_TRIGGERS ? TRIGGERED : 0U);
}

/* A trigger in a loop is mostly taken in one round only. */
static uint64_t ahead_of(const struct analysis *analysis, uint32_t node, uint64_t after) {
    uint8_t role = analysis->roles[node];
    if (role & ROLE_TRIGGERS)
        return after | TRIGGER_AHEAD | (analysis->facts[node] & TRIGGERED ? 0U : TRIGGER_NEXT);
    if (surely(role, ROLE_JOINS_BLOCK))
        return 0;
    return role & (ROLE_SYNCHRONIZES | ROLE_JOINS_BLOCK) ? after & TRIGGER_AHEAD : after;
}

static void pass_triggers(const void *analysis, const struct flow_edge *edge, uint64_t *facts) {
    *facts = ahead_of(analysis, edge->to, *facts & (TRIGGER_AHEAD | TRIGGER_NEXT));
}

static uint64_t flags_of_phase(uint64_t ahead) {
    return (ahead & TRIGGER_NEXT ? RT_SITE_BESIDE_TRIGGER : 0U) |
           (ahead & TRIGGER_AHEAD ? RT_SITE_MAYBE_BESIDE_TRIGGER : 0U);
}

/* All threads leave a barrier together, and any of them may be the one that reaches a trigger. */
static void pass_flags(const void *context, const struct flow_edge *edge, uint64_t *facts) {
    const struct analysis *analysis = context;
    *facts &= SITE_FLAGS;
    if (analysis->roles[edge->from] & ROLE_JOINS_BLOCK)
        *facts |= flags_of_phase(analysis->facts[edge->from]);
}

static uint32_t flags_at(uint8_t role, uint64_t facts) {
    bool has_not_waited = (facts & NOT_WAITED) && !(role & ROLE_WAITS);
    uint32_t flags = (role & ROLE_WAITS ? RT_KERNEL_WAITS : 0U) |
                     ((role & ROLE_ENDS) && has_not_waited ? RT_KERNEL_MAY_SKIP_WAIT : 0U);
    if (!(role & ROLE_TRIGGERS))
        return flags;
    return flags | RT_KERNEL_TRIGGERS |
           (facts & NOT_WAITED ? RT_KERNEL_MAY_TRIGGER_BEFORE_WAIT : 0U) |
           (has_not_waited && !(facts & WAITED) ? RT_KERNEL_TRIGGERS_BEFORE_WAIT : 0U);
}

uint32_t find_triggers(const struct flow_graph *graph, const uint8_t *roles, uint64_t *site_flags) {
    struct analysis analysis = {roles, site_flags};
    uint32_t flags = RT_KERNEL_HAS_GRID_FLAGS;
    if (!graph->count)
        return flags | RT_KERNEL_MAY_SKIP_WAIT;
    site_flags[0] = NOT_WAITED;
    flow_solve(graph, (struct flow_problem){FLOW_FORWARD, 1, pass_history, &analysis}, site_flags);
    for (uint32_t rank = 0; rank < graph->reachable_count; rank++)
        flags |= flags_at(roles[graph->order[rank]], site_flags[graph->order[rank]]);
    if (flags & RT_KERNEL_TRIGGERS) {
        flow_solve(graph, (struct flow_problem){FLOW_BACKWARD, 1, pass_triggers, &analysis},
                   site_flags);
        site_flags[0] |= flags_of_phase(ahead_of(&analysis, 0, site_flags[0]));
        flow_solve(graph, (struct flow_problem){FLOW_FORWARD, 1, pass_flags, &analysis},
                   site_flags);
    }
    for (uint32_t node = 0; node < graph->count; node++)
        site_flags[node] &= site_flags[node] & RT_SITE_BESIDE_TRIGGER ? RT_SITE_BESIDE_TRIGGER
                                                                      : (unsigned)SITE_FLAGS;
    return flags & RT_KERNEL_WAITS ? flags : flags | RT_KERNEL_MAY_SKIP_WAIT;
}
