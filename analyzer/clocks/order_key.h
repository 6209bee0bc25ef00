/* Units that do the same differ in how their warps interleave. The key of a linear trace of access
 * sets is the same for all interleavings with the same happens-before, and has no address.
 *
 * Two operations depend on each other if they share a lane, or a sync object that they do not both
 * release to or both acquire. An operation's depth is the length of the longest chain of those that
 * it depends on. The operations with their depths, in any order, tell the trace up to swaps of
 * independent neighbours: that is its Foata normal form. */
#ifndef RACETAPE_CLOCKS_ORDER_KEY_H
#define RACETAPE_CLOCKS_ORDER_KEY_H

#include "analyzer/clocks/conflict_graph.h"
#include "analyzer/clocks/trace_builder.h"

/* Drops the sets that need no order, the operations that bring none to the others, and flags. So a
 * warp's last waits, whose order and number are often a matter of timing, do not count. */
void drop_needless_ops(struct trace_builder *builder, const struct conflict_graph *graph);

/* Of all that the clock detector reads of the builder's trace after that, and of the graph. */
struct digest order_key_of(const struct trace_builder *builder, const struct conflict_graph *graph);

#endif
