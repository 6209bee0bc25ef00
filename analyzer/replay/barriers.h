/* Matches the warps of a block at its sixteen barriers, and reports barriers that are misused. */
#ifndef RACETAPE_REPLAY_BARRIERS_H
#define RACETAPE_REPLAY_BARRIERS_H

#include "analyzer/clocks/script.h"
#include "analyzer/interval/phase.h"

struct arrival {
    const struct site *site;
    uint32_t thread;
};

/* Sets are of warps. Ready for barriers_reset when zeroed. */
struct barriers {
    struct script *script; /* If set, it gets the meetings, and the phase does not. */
    uint8_t rank;
    uint32_t all, exited, waiting;
    uint32_t gone; /* Exited before this phase. */
    uint32_t arrived[BARRIER_IDS];
    uint32_t passed[BARRIER_IDS];  /* Those that have arrived without waiting. */
    uint32_t needed[BARRIER_IDS];  /* How many; 0 for the whole block. */
    uint32_t frames[BARRIER_IDS];  /* Where the last came to wait, if there is a script. */
    VECTOR(struct arrival) places; /* The distinct locations of those at the block's barrier 0. */
};

void barriers_reset(struct barriers *barriers, const struct launch *launch);
void barriers_release(struct barriers *barriers);

/* Reports the lanes of a __syncwarp that its mask does not name. */
void check_syncwarp_mask(const struct phase *phase, unsigned warp, const struct rt_event *event,
                         uint32_t site);

/* Some lanes have reached barrier 0 of the whole block. */
void barriers_note_place(struct barriers *barriers, struct arrival arrival);

/* All lanes of the warp that have not exited have reached the barrier with this argument. False if
 * the warp has arrived there already. Only with a script may it go on without waiting. */
bool barriers_arrive(struct barriers *barriers, struct phase *phase, unsigned warp,
                     uint32_t argument, bool waits);
void barriers_exit(struct barriers *barriers, struct phase *phase, unsigned warp);

/* When no warp can run, lets exited ones count for a barrier with a thread count. */
bool barriers_break_stall(struct barriers *barriers, struct phase *phase);

#endif
