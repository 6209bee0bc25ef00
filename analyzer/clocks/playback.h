/* Plays the scenes of a script together, in the order of their tickets, and finds the races. */
#ifndef RACETAPE_CLOCKS_PLAYBACK_H
#define RACETAPE_CLOCKS_PLAYBACK_H

#include "analyzer/clocks/script.h"
#include "analyzer/clocks/tree_clocks.h"

/* Two accesses that race, the one that was played first in front. */
struct collision {
    struct {
        struct place place;
        uint32_t block, thread, time, usage;
    } sides[2];
    struct range bytes; /* Without ranks. */
    enum severity severity;
};

struct playback {
    const struct launch_facts *facts;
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

    /* If set, it hears of the races in the place of those two, until it returns false. */
    bool (*listener)(void *context, const struct collision *collision);
    void *context;
};

void play_script(struct playback *playback);

#endif
