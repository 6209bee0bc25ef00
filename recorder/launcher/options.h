/* The command line of `racetape record`, and the exit statuses of both launchers. */
#ifndef RACETAPE_LAUNCHER_OPTIONS_H
#define RACETAPE_LAUNCHER_OPTIONS_H

#include "recorder/config/selection/filters.h"
#include "support/options.h"

#include <stdio.h>
#include <stdlib.h>

enum launcher_exit {
    EXIT_TIMED_OUT = 124,
    EXIT_RECORDING_FAILED = 125,
    EXIT_CANNOT_EXECUTE = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_BY_SIGNAL = 128, /* Plus its number. */
};

/* Ends the program after --help. */
static inline bool is_parsed(enum parse_result result) {
    if (result == PARSE_HELP)
        exit(fflush(stdout) != 0 || ferror(stdout) ? EXIT_RECORDING_FAILED : 0);
    return result == PARSE_OK;
}

/* Call it once, with `filters` zeroed. False after a message. */
bool parse_record_options(int argc, char **argv, struct options *options,
                          struct selection_request *filters);

#endif
