/* Runs the program, and ends it with all its descendants at the timeout, or when Ctrl-C finds a
 * kernel hung. Before that, the recorded processes get time to save their launches in flight. */
#ifndef RACETAPE_LAUNCHER_SUPERVISION_H
#define RACETAPE_LAUNCHER_SUPERVISION_H

#include "racetape/records.h"
#include "recorder/launcher/rank_slot.h"

/* Fills in status and signal. Returns 0, or the errno value for which it could not start. */
int supervise(const struct options *options, const struct rank_slot *slot, struct rt_exit *exit);

#endif
