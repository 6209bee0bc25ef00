/* What the arguments and shape of one launch show about its program. */
#ifndef RACETAPE_FLOW_PRUNING_H
#define RACETAPE_FLOW_PRUNING_H

#include "recorder/code/flow/ssa.h"

/* Both ends are included. */
struct bounds {
    uint64_t low, high;
    bool is_known;
};

static inline bool is_exact(struct bounds bounds) {
    return bounds.is_known && bounds.low == bounds.high;
}

/* Whether an operation runs if that is the exact value of its guard. */
static inline bool holds(struct bounds guard, const struct operation *operation) {
    return (guard.low != 0) != operation->is_guard_negated;
}

/* A block or edge is live if a thread of the launch may come to it, and else dead. */
struct live_block {
    bool is_live;
    bool *live_inputs; /* Its edges, in the order of its phis' inputs. */
    uint32_t inputs_seen;
};

struct known_values {
    struct bounds *bounds;     /* For each value. */
    struct live_block *blocks; /* For each block. */
};

struct known_values find_known_values(struct ssa *ssa, const struct launch_values *launch);

/* Where a load from the arguments may start. */
struct bounds offsets_of_load(const struct ssa *ssa, const struct known_values *known,
                              const struct operation *load);

#endif
