#include "recorder/code/flow/graph.h"

#include "support/vector.h"

#include <string.h>

/* Returns whether `into` has gained a fact. */
static bool join(uint64_t *into, const uint64_t *facts, size_t words) {
    uint64_t gained = 0;
    for (size_t i = 0; i < words; i++) {
        gained |= facts[i] & ~into[i];
        into[i] |= facts[i];
    }
    return gained != 0;
}

/* Returns whether a node that this sweep had already passed has gained a fact. */
static bool sweep(const struct flow_graph *graph, struct flow_problem problem, uint64_t *facts) {
    bool is_forward = problem.direction == FLOW_FORWARD;
    uint64_t *carried = facts + graph->count * problem.words;
    bool needs_another = false;
    for (uint32_t done = 0; done < graph->count; done++) {
        uint32_t rank = is_forward ? done : graph->count - 1 - done;
        uint32_t node = graph->order[rank];
        struct flow_edges edges = is_forward ? graph->nodes[node].out : graph->nodes[node].in;
        FOR_EACH (edge, edges) {
            uint32_t target = is_forward ? edge->to : edge->from;
            uint32_t target_rank = graph->nodes[target].rank;
            memcpy(carried, facts + node * problem.words, problem.words * sizeof *facts);
            problem.transfer(problem.context, edge, carried);
            if (join(facts + target * problem.words, carried, problem.words))
                needs_another |= is_forward ? target_rank <= rank : target_rank >= rank;
        }
    }
    return needs_another;
}

/* In reverse postorder only loops lead back, so a few sweeps do. */
void flow_solve(const struct flow_graph *graph, struct flow_problem problem, uint64_t *facts) {
    while (sweep(graph, problem, facts))
        continue;
}
