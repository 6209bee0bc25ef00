/* Synchronisation matters only between accesses. What comes before a unit's first one, or brings
 * order to none, is dropped while the units are still handled in parallel. */
#ifndef RACETAPE_CLOCKS_NEEDLESS_OPS_H
#define RACETAPE_CLOCKS_NEEDLESS_OPS_H

#include "analyzer/clocks/conflict_graph.h"

/* For a trace of one unit, whose accessors and role it also finds. The clock detector finds the
 * same in what is left.
 *
 * With a graph, the trace has access sets. Those that need no order go too, and so do flags and
 * uncertain fences, which only add order. */
void drop_needless_ops(struct linear_trace *trace, const struct launch_facts *facts,
                       const struct conflict_graph *graph);

#endif
