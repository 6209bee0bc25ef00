/* An access on its way into a script: it is dealt to the blocks whose shared memory it touches, and
 * gets the checks that need no clocks. */
#ifndef RACETAPE_REPLAY_SCRIPTED_ACCESSES_H
#define RACETAPE_REPLAY_SCRIPTED_ACCESSES_H

#include "analyzer/replay/block_replay.h"

/* `access` is a stretch of the event's bytes. */
void take_scripted_access(const struct warp_replay *warp, const struct rt_event *event,
                          const struct access *access);

#endif
