#ifndef RACETAPE_LAUNCHER_SUPERVISION_H
#define RACETAPE_LAUNCHER_SUPERVISION_H

#include "racetape/records.h"
#include "recorder/launcher/options.h"
#include "recorder/launcher/rank_slot.h"

#include <sys/types.h>

/* The program and all that it has started. They share the launcher's process group, so that they
 * can read the terminal, and may leave it, so they are found through /proc. */

/* Before the program starts. From then on its orphans become the launcher's children. */
void descendants_adopt(void);

/* Collects those of them that have ended. */
void descendants_reap(pid_t program);

/* Returns how many are alive. Signal 0 only counts. */
unsigned descendants_signal(int signal);

/* Runs the program, and ends it at the timeout, or when Ctrl-C finds a kernel hung. */

/* Fills in status and signal. Returns 0, or the errno value for which it could not start. */
int supervise(const struct options *options, const struct seat *seat, struct rt_exit *exit);

#endif
