/* Runs the program, and ends it at the timeout, or when Ctrl-C finds a kernel hung. */
#ifndef RACETAPE_LAUNCHER_SUPERVISION_H
#define RACETAPE_LAUNCHER_SUPERVISION_H

#include "racetape/records.h"
#include "recorder/launcher/options.h"
#include "recorder/launcher/seat.h"

/* Fills in status and signal. Returns 0, or the errno value for which it could not start. */
int supervise(const struct options *options, const struct seat *seat, struct rt_exit *exit);

#endif
