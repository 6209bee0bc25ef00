/* What a remedy does to the recorded moves. stages.h has the barriers between the two places. */
#ifndef RACETAPE_EXPLAIN_CHANGES_H
#define RACETAPE_EXPLAIN_CHANGES_H

#include "analyzer/explain/reel.h"

typedef void script_change(struct rehearsal *rehearsal);

/* Before the second place. */
script_change add_proxy_fence;

/* What the first place starts has ended before its thread goes on. */
script_change add_wait;

script_change widen_scopes;
script_change add_acquires;
script_change add_releases;
script_change add_fences;
script_change make_atomic;

/* Before each signal, the lanes of its warp or the warps of its block meet. */
script_change gather_lanes;
script_change gather_warps;

/* The second place comes behind a barrier that follows its block's reads of flags. */
script_change share_poll;

/* The first place goes above its warp's last signal, and the second below its next wait. */
script_change move_up;
script_change move_down;

#endif
