/* What a launcher's processes have left in the trace. */
#ifndef RACETAPE_LAUNCHER_OUTCOME_H
#define RACETAPE_LAUNCHER_OUTCOME_H

#include "recorder/launcher/rank_slot.h"

struct survey {
    uint64_t processes, unclosed, bytes;
    bool has_packets;
};

struct survey survey_trace(const char *path, const struct seat *seat);

/* NULL if it did not fail. The user has been told the details. */
const char *recording_failure(const struct options *options, const struct seat *seat,
                              const struct survey *survey);

#endif
