/* Lets the launchers of one job agree on a trace, with nothing but the exclusive creation of
 * markers.
 *
 * Each job that writes to the directory is a generation. Whoever creates the marker of the next
 * one deletes the old parts, and then adds a marker that names its job. The others wait for that
 * and take their seats. A generation's marker is never deleted, so no one can win it twice. */
#ifndef RACETAPE_LAUNCHER_SHARING_H
#define RACETAPE_LAUNCHER_SHARING_H

#include "racetape/status.h"
#include "recorder/launcher/seat.h"
#include "recorder/storage/ranks.h"

#define GENERATION_PREFIX "generation-"
#define SEAT_PREFIX "seat-%u-"

/* These are false after a message. */
bool join_trace(const struct options *options, const struct membership *member, struct seat *seat);
bool make_trace_directories(const char *trace, bool may_exist);

/* For a trace that exists. `status` is that of its removal, or of the check before. */
bool may_replace(const struct options *options, enum rt_status status);

#endif
