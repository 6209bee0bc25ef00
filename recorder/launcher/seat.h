/* A launcher's place in the trace, which it has to itself or shares with the other ranks of a job.
 */
#ifndef RACETAPE_LAUNCHER_SEAT_H
#define RACETAPE_LAUNCHER_SEAT_H

#include "recorder/launcher/options.h"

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

#endif
