/* What a launcher's processes have left in the trace. */
#ifndef RACETAPE_LAUNCHER_OUTCOME_H
#define RACETAPE_LAUNCHER_OUTCOME_H

#include "recorder/launcher/rank_slot.h"

struct trace_totals {
    uint64_t processes, unclosed, bytes;
    bool has_packets;
};

struct trace_totals total_up_trace(const char *path, const struct rank_slot *slot);

/* NULL if it did not fail. The user has been told the details. */
const char *recording_failure(const struct options *options, const struct rank_slot *slot,
                              const struct trace_totals *totals);

#endif
