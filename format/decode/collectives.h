/* Judges the mask of a collective: a shuffle, vote, match or reduction. */
#ifndef RACETAPE_DECODE_COLLECTIVES_H
#define RACETAPE_DECODE_COLLECTIVES_H

#include "format/decode/entries.h"

struct collective {
    uint32_t lanes;    /* Those that run it here, and have one value in its cell. */
    uint32_t present;  /* Those that run it, here or at another step. */
    uint32_t live;     /* Those that have not exited. */
    uint32_t argument; /* Of its step. */
    uint64_t cell;     /* With the mask. */
};

/* Gives an event for the lanes that are at fault, or else nothing for all of them. */
enum decoded judge_collective(struct collective collective, struct rt_event *event);

#endif
