/* Loads the records of a process's calls: those that give the GPU work, order it, or change its
 * memory. They become the process's memory events and submissions. */
#ifndef RACETAPE_MODEL_CALLS_H
#define RACETAPE_MODEL_CALLS_H

#include "analyzer/model/aliases.h"

/* It ignores records of other kinds. */
void add_call(struct process *process, struct mappings *mappings, const struct rt_record *record);

/* NULL if the submission has none. */
uint64_t *stack_of_submission(struct submission *submission);

#endif
