/* Tries a barrier between the two places of a hazard. It would cut each phase into stages, and
 * order the accesses of different stages. So the race is gone if each stage is clean by itself. */
#ifndef RACETAPE_EXPLAIN_STAGES_H
#define RACETAPE_EXPLAIN_STAGES_H

#include "analyzer/explain/changes.h"

struct barrier_trial {
    enum reach reach; /* REACH_GRID stands for the cluster. */
    unsigned first;
    bool goes_both_ways;   /* Another barrier lies between the second place and the next first. */
    script_change *change; /* Made beforehand. May be NULL. */

    bool both_repeat; /* Within a phase, in what may be one loop. */
    bool has_rounds;  /* A thread has come back to the first place. */
    bool is_partial;
};

bool barrier_removes_race(const struct reel *reel, struct barrier_trial *trial);

#endif
