/* One parser for the options of all subcommands. */
#ifndef RACETAPE_CLI_ARGUMENTS_H
#define RACETAPE_CLI_ARGUMENTS_H

#include "analyzer/base/exit_status.h"
#include "analyzer/base/memory.h"
#include "analyzer/report/triage/triage.h"

#include <stdbool.h>

enum option_flag {
    OPTION_OUTPUT = 1 << 0,
    OPTION_JOBS = 1 << 1,
    OPTION_FORMAT = 1 << 2,
    OPTION_RECORDING = 1 << 3, /* All that check hands on to record. */
    OPTION_ALLOW_UNCHECKED = 1 << 4,
    OPTION_FORCE = 1 << 5,
    OPTION_MEMORY = 1 << 6,
    OPTION_ERROR_EXITCODE = 1 << 7,
    OPTION_FOLLOW = 1 << 8,
    OPTION_SHARD = 1 << 9,
    OPTION_TRIAGE = 1 << 10,
    OPTION_BASELINE = 1 << 11,
    OPTION_SOURCE_ROOT = 1 << 12,
    OPTION_SUPPRESS = 1 << 13,
    OPTION_DELAY = 1 << 14,
};

enum {
    PROGRAM_AND_ARGUMENTS = -1,
    ONE_OR_MORE = -2,
    TWO_OR_MORE = -3,
    HAZARD_AND_PROGRAM = -4, /* A database, a hazard in it, and a program. */
};

struct syntax {
    const char *usage; /* After "racetape NAME ". */
    const char *purpose;
    int operands; /* How many, or one of those above. */
    unsigned options;
    const char *output_help;
    const char *formats; /* Such as "text|json". The first is the default. */
};

struct arguments {
    char **operands;
    char *output;
    const char *shard, *source_root, *reason, *by, *values_at;
    struct triage_options triage;
    VECTOR(char *) recording; /* Those options, each as one word. */
    uint64_t memory_bytes;
    double patience_seconds, delay_seconds;
    int hazard_status;
    unsigned jobs;
    unsigned format; /* An index into the syntax's formats. */
    bool allow_unchecked, force, follow;
};

/* Ends the program after --help, and after wrong usage. */
struct arguments parse_arguments(int argc, char **argv, const struct syntax *syntax);

/* Due if the syntax has OPTION_RECORDING. */
void arguments_release(struct arguments *arguments);

/* For record, whose launcher reads all other options. NULL if it is not given. */
const char *find_values_at(int argc, char **argv);

/* With --error-exitcode applied. */
int status_for_user(const struct arguments *arguments, enum exit_status status);

/* Applies --memory. The excess goes to TMPDIR, or else beside the database. */
void bound_memory_for(const struct arguments *arguments, const char *database);

/* Flushes standard output; if that fails, so has the command. */
int finish(int status);

#endif
