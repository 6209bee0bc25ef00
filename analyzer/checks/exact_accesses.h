/* A pass that gathers exactly what some launches do in some ranges of global memory. */
#ifndef RACETAPE_CHECKS_EXACT_ACCESSES_H
#define RACETAPE_CHECKS_EXACT_ACCESSES_H

#include "analyzer/accesses/spans.h"
#include "analyzer/reader/context.h"
#include "analyzer/summary/facts.h"

/* Returns spans for each launch of the process, by its index, as `facts` and `wanted` are. Each
 * span touches the ranges, and its owner is a block. Without `keeps_threads` the spans are far
 * fewer, but their owners and threads mean nothing. */
struct spans *gather_exact_accesses(struct pass_context *context, const struct process *process,
                                    const struct launch_facts *facts, const bool *wanted,
                                    const struct ranges *ranges, bool keeps_threads);

void exact_accesses_free(struct spans *spans, const struct process *process);

#endif
