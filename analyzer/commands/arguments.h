/* One parser for the options of all subcommands. */
#ifndef RACETAPE_COMMANDS_ARGUMENTS_H
#define RACETAPE_COMMANDS_ARGUMENTS_H

#include "analyzer/base/exit_status.h"

#include <stdbool.h>

enum option_flag {
    OPTION_OUTPUT = 1 << 0,
    OPTION_JOBS = 1 << 1,
    OPTION_FORMAT = 1 << 2,
    OPTION_POOL = 1 << 3,
    OPTION_ALLOW_UNCHECKED = 1 << 4,
    OPTION_FORCE = 1 << 5,
    OPTION_ENGINE = 1 << 6,
};

enum {
    PROGRAM_AND_ARGUMENTS = -1,
};

struct syntax {
    const char *usage; /* After "racetape NAME ". */
    const char *purpose;
    int operands; /* How many, or PROGRAM_AND_ARGUMENTS. */
    unsigned options;
    const char *output_help;
    const char *formats; /* Such as "text|json". The first is the default. */
};

struct arguments {
    char **operands;
    char *output, *engine, *pool;
    unsigned jobs;
    unsigned format; /* An index into the syntax's formats. */
    bool allow_unchecked, force;
};

/* Ends the program after --help, and after wrong usage. */
struct arguments parse_arguments(int argc, char **argv, const struct syntax *syntax);

/* Flushes standard output; if that fails, so has the command. */
int finish(int status);

#endif
