#ifndef RACETAPE_PROFILE_OPTIONS_H
#define RACETAPE_PROFILE_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

struct profile_options {
    const char *output;
    const char *shown; /* If set, nothing else is. */
    uint64_t interval_cycles;
    bool force;
    char **command;
};

/* False after a message. Exits after --help. */
bool parse_profile_options(int argc, char **argv, struct profile_options *options);

#endif
