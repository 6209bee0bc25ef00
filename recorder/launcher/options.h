#ifndef RACETAPE_LAUNCHER_OPTIONS_H
#define RACETAPE_LAUNCHER_OPTIONS_H

#include "recorder/config/selection/filters.h"

#include <stdbool.h>
#include <stdint.h>

enum launcher_exit {
    EXIT_TIMED_OUT = 124,
    EXIT_RECORDING_FAILED = 125,
    EXIT_CANNOT_EXECUTE = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_BY_SIGNAL = 128, /* Plus its number. */
};

struct options {
    const char *trace;
    uint64_t pool_bytes;
    const char *engine; /* As ENGINE_VARIABLE has it. */
    uint64_t max_bytes; /* 0 without a limit, as are the next two. */
    double timeout_seconds, budget;
    const char *profile;
    const char *selection;               /* As struct rt_run has it; NULL if nothing is left out. */
    const char *compared_places, *delay; /* As in support/places.h, or NULL. */
    struct selection_request *by_hand;
    bool keep_last, no_source, digests, force;
    char **command;
};

/* Call it once. False after a message. Exits after --help. */
bool parse_options(int argc, char **argv, struct options *options);

#endif
