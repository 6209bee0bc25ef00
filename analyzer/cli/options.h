/* The options of all subcommands. */
#ifndef RACETAPE_CLI_OPTIONS_H
#define RACETAPE_CLI_OPTIONS_H

#include "analyzer/cli/arguments.h"

/* The codes of those without a letter. */
enum {
    LONG_FORMAT = 256,
    LONG_RECORDING,
    LONG_ALLOW_UNCHECKED,
    LONG_MEMORY,
    LONG_ERROR_EXITCODE,
    LONG_FOLLOW,
    LONG_PATIENCE,
    LONG_SHARD,
    LONG_SUPPRESSIONS,
    LONG_BASELINE,
    LONG_FAIL_ON,
    LONG_SOURCE_ROOT,
    LONG_REASON,
    LONG_BY,
    LONG_DELAY,
    LONG_VALUES_AT,
};

struct known_option {
    unsigned flag; /* enum option_flag, or 0 for every command. */
    int code;
    const char *name;
    const char *value; /* Its name in the help; NULL if it takes none. */
    const char *help;  /* NULL if the command's syntax has it. */
};

enum {
    MAX_OPTIONS = 48,
};

/* Up to one without a name. */
extern const struct known_option known_options[MAX_OPTIONS];

static inline bool accepts(const struct syntax *syntax, const struct known_option *option) {
    return (syntax->options & option->flag) == option->flag;
}

#endif
