/* Plays the scenes of a script together, in the order of their tickets, and finds the races. */
#ifndef RACETAPE_SYNC_PLAYBACK_H
#define RACETAPE_SYNC_PLAYBACK_H

#include "analyzer/sync/script.h"
#include "analyzer/sync/tree_clocks.h"

struct playback {
    const struct launch *launch;
    const struct locations *locations;
    const struct script *script;
    struct clock_pool *pool;
    const struct ranges *wanted; /* The memory to look at, without ranks. */
    bool always_acquires;        /* It then looks for no missing proxy fences. */
    bool doubts_fences;          /* It leaves out those that may not have run. */

    /* With `suspects`, errors and warnings only add their bytes there, and `findings` gets the
     * infos. Without, it gets all but the infos. */
    struct ranges *suspects;
    struct findings *findings;
    bool reads_foreign_flag;
};

void play_script(struct playback *playback);

#endif
