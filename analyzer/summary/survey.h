/* The first pass. It decodes every event, and finds for each launch whether the trace holds all of
 * it, its footprint, its shared memory, how it synchronises, and which loads belong to a
 * compare-and-swap loop. */
#ifndef RACETAPE_SUMMARY_SURVEY_H
#define RACETAPE_SUMMARY_SURVEY_H

#include "analyzer/reader/blocks.h"

void survey_process(struct replay *replay, struct process *process);

/* For commands that need no second pass. */
void survey_recording(struct recording *recording);

#endif
