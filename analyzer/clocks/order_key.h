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

/* Of all that the clock detector reads of the builder's trace, and of the graph. The needless
 * operations must be gone: the order and number of a warp's last waits are a matter of timing. */
struct digest order_key_of(const struct trace_builder *builder, const struct conflict_graph *graph);

#endif
