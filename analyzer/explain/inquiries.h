/* The last pass: it replays only the blocks of each race's best witness, and explains that. */
#ifndef RACETAPE_EXPLAIN_INQUIRIES_H
#define RACETAPE_EXPLAIN_INQUIRIES_H

#include "analyzer/reader/context.h"
#include "analyzer/summary/facts.h"

/* Gives an explanation to those witnesses among the kernels' findings that lie within a launch.
 * `facts` are by the launch's index; only those of launches with a race are read. */
void explain_races(struct pass_context *context, const struct process *process,
                   const struct launch_facts *facts, struct process_results *results);

#endif
