#ifndef RACETAPE_MODEL_LOADER_H
#define RACETAPE_MODEL_LOADER_H

#include "analyzer/model/aliases.h"

/* Adds a part's host records to the recording. `prefix` may be NULL. */
void load_part(struct recording *recording, const struct rt_part *part,
               const struct prefix *prefix);

/* Its part in calls.c takes the records that give the GPU work, order it, or change its memory, and
 * ignores the others. They become the process's memory events and submissions. */
bool is_call(enum rt_record_kind kind);
void add_call(struct process *process, struct mappings *mappings, const struct rt_record *record);

/* NULL if the record has none. */
uint64_t *stack_of_call(struct rt_record *record);

#endif
