/* Adds the calls of recorder/device/probe_runtime.cu before the accesses and barriers that
 * probe_tasks.h selects. */
#ifndef RACETAPE_REWRITE_PROBE_CALLS_H
#define RACETAPE_REWRITE_PROBE_CALLS_H

#include "recorder/code/rewrite/rewriter.h"

/* Once for each function, before the others. */
void begin_probes(struct rewriter *rewriter);

/* For the site that was added last. */
void probe_access(struct rewriter *rewriter);

/* For a barrier of the whole block, with this site. */
void probe_barrier(struct rewriter *rewriter, uint64_t site);

#endif
