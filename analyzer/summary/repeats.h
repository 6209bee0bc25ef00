/* Finds the inline launches whose packets repeat those of an earlier one. They take over its
 * survey, and are not woven for one of their own. */
#ifndef RACETAPE_SUMMARY_REPEATS_H
#define RACETAPE_SUMMARY_REPEATS_H

#include "analyzer/reader/blocks.h"

/* Sets each launch's `original`. Returns for each chunk whether it was read and is sound;
 * the caller discards that. */
bool *find_repeats(struct replay *replay, struct process *process);

/* Once the survey of the original is complete. */
void copy_survey(struct launch *repeat, const struct launch *original);

#endif
