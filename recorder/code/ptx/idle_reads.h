/* Finds the atomics on shared memory whose results can order nothing, so that they need no tickets.
 * They are followed only by their like until the block's barrier, which orders all that they could.
 */
#ifndef RACETAPE_PTX_IDLE_READS_H
#define RACETAPE_PTX_IDLE_READS_H

#include "recorder/code/ptx/graph.h"

void mark_idle_reads(struct arena *arena, const struct function *kernel, const struct graph *graph);

#endif
