/* Twins are launches of one kernel with the same events, which find memory in the same state. Only
 * the first is checked, and its findings count for all. */
#ifndef RACETAPE_CHECKS_TWINS_H
#define RACETAPE_CHECKS_TWINS_H

#include "analyzer/model/recording.h"

/* Must come after the memory states. */
void find_twins(struct process *process);

/* Moves what was found in a launch to its kernel, where it counts for so many launches. */
void credit_findings(const struct launch *launch, struct findings *findings, uint64_t launches);

/* Gives the later twins the gaps and suspects of the first, once its blocks are checked. */
void inform_twins(struct process *process);

#endif
