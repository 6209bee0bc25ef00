/* The last pass: it replays only the blocks of each race's best witness, and explains that. */
#ifndef RACETAPE_EXPLAIN_INQUIRIES_H
#define RACETAPE_EXPLAIN_INQUIRIES_H

#include "analyzer/reader/blocks.h"

/* Those within the process's launches. */
void explain_races(struct replay *replay, struct process *process);

#endif
