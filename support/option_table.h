/* The rows of the option table, for the parser in options.c. */
#ifndef RACETAPE_SUPPORT_OPTION_TABLE_H
#define RACETAPE_SUPPORT_OPTION_TABLE_H

#include "support/options.h"

enum value_kind {
    VALUE_FOR_HANDLER, /* The handler checks and keeps it. */
    VALUE_FLAG,
    VALUE_TEXT,
    VALUE_SINGLE_TEXT, /* A second one is an error, where it would otherwise replace the first. */
    VALUE_CHOICE,
    VALUE_SWITCH, /* Its two choices list the words for true, and those for false. */
    VALUE_FORMAT,
    VALUE_COUNT,
    VALUE_THREADS, /* A count that saturates. */
    VALUE_SIZE,
    VALUE_SECONDS,
    VALUE_FACTOR,
    VALUE_HELP,
    VALUE_REFUSED, /* It belongs to another command, as `expected` explains. */
};

/* A row without a name is a line of the help. */
struct option_row { /* NOLINT(clang-analyzer-optin.performance.Padding): in the order of a row. */
    const char *name;
    char letter;
    const char *value; /* What the help calls it; NULL if the option takes none. */
    unsigned commands;
    const char *help; /* NULL hides the option. */
    enum value_kind kind;
    size_t field; /* Its offset in struct options. */

    const char *initial;  /* The default, as a user would type it. */
    const char *expected; /* Completes "--NAME takes ...". By default it lists the choices. */
    const char *const *choices;
    double least, most;   /* Of a number. There is no upper limit if `most` is 0. */
    bool may_be_zero;     /* Although `least` is greater. */
    bool is_power_of_two; /* A whole number, which is rounded down to one. */

    /* What the commands that forward the option show in place of `value` and `help`. */
    const char *brief_value, *brief;
};

enum {
    MAX_OPTION_ROWS = 128,
};

/* In the order of the help, up to a row without commands. */
extern const struct option_row option_rows[];

#endif
