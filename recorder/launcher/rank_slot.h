/* A launcher's slot in the trace, which it has to itself or shares with the launchers of the other
 * ranks of a job. Those agree on a trace with nothing but the exclusive creation of markers.
 *
 * Each job that writes to the directory is a generation. Whoever creates the marker of the next one
 * sets the old parts aside, and then adds markers that name its run and its job. The others wait
 * for that, and each claims its slot with a marker. A generation's marker is never deleted, so no
 * one can win it twice. */
#ifndef RACETAPE_LAUNCHER_RANK_SLOT_H
#define RACETAPE_LAUNCHER_RANK_SLOT_H

#include "support/options.h"

enum {
    RUN_PART_BYTES = 48,
};

struct rank_slot {
    char part[RUN_PART_BYTES]; /* The name of the launcher's run part. */
    bool is_shared;
    uint64_t run;        /* Random, and the same for all launchers of the job. */
    unsigned generation; /* Of a shared trace. */
};

/* Creates, replaces or joins the trace, and sets its variables. False after a message. */
bool rank_slot_take(const struct options *options, struct rank_slot *slot);

/* Shows ranks that start late that the job is still alive. */
void rank_slot_heartbeat(const struct rank_slot *slot);

/* How many have joined so far; 0 for one. */
uint64_t rank_slot_count_launchers(const struct rank_slot *slot);

/* Removes the markers, unless other launchers may need them. False after a message if another job
 * has replaced the trace meanwhile. */
bool rank_slot_leave(const struct rank_slot *slot, const char *trace);

#endif
