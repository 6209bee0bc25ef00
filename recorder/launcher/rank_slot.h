#ifndef RACETAPE_LAUNCHER_RANK_SLOT_H
#define RACETAPE_LAUNCHER_RANK_SLOT_H

#include "racetape/status.h"
#include "recorder/launcher/options.h"
#include "recorder/output/ranks.h"

/* A launcher's place in the trace, which it has to itself or shares with the other ranks of a job.
 */

enum {
    RUN_PART_BYTES = 48,
};

struct seat {
    char part[RUN_PART_BYTES];
    bool is_shared;
    unsigned generation; /* Of a shared trace. */
};

/* Creates, replaces or joins the trace, and tells the program's processes. False after a message.
 */
bool seat_take(const struct options *options, struct seat *seat);

/* Shows ranks that start late that the job is still alive. */
void seat_keep_warm(const struct seat *seat);

/* How many have joined so far; 0 for one. */
uint64_t seat_count_launchers(const struct seat *seat);

/* Removes the markers, unless other launchers may need them. False after a message if another job
 * has replaced the trace meanwhile. */
bool seat_leave(const struct seat *seat, const char *trace);

/* Lets the launchers of one job agree on a trace, with nothing but the exclusive creation of
 * markers.
 *
 * Each job that writes to the directory is a generation. Whoever creates the marker of the next
 * one deletes the old parts, and then adds a marker that names its job. The others wait for that
 * and take their seats. A generation's marker is never deleted, so no one can win it twice. */

#define GENERATION_PREFIX "generation-"
#define SEAT_PREFIX "seat-%u-"

/* These are false after a message. */
bool join_trace(const struct options *options, const struct membership *member, struct seat *seat);
bool make_trace_directories(const char *trace, bool may_exist);

/* For a trace that exists. `status` is that of its removal, or of the check before. */
bool may_replace(const struct options *options, enum rt_status status);

#endif
