/* Takes the events of one warp, and matches its lanes at __syncwarp and at barriers. */
#ifndef RACETAPE_REPLAY_WARP_REPLAY_H
#define RACETAPE_REPLAY_WARP_REPLAY_H

#include "analyzer/replay/block_replay.h"

enum stop {
    STOP_NOT_YET,
    STOP_AT_BARRIER,
    STOP_EXITED,
    STOP_AT_TICKET,
    STOP_FOR_WARPGROUP,
    STOP_LOST,
    STOP_UNMATCHED,
};

enum stop run_warp(struct warp_replay *warp);

#endif
