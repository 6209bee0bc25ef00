/* The command lines of all commands. One table, in option_table.c, declares every option: its
 * spelling, the commands that take it, its help, the kind of its value, and the field of
 * `struct options` that gets the value. Parsing, help and error messages all follow the table, so
 * a new option takes one row there and one field here.
 *
 * `racetape check` and `racetape confirm` run the launcher of `racetape record`. They accept most
 * of its options and forward them, and it is the launcher that rejects a bad value. */
#ifndef RACETAPE_SUPPORT_OPTIONS_H
#define RACETAPE_SUPPORT_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum command {
    COMMAND_ANALYZE = 1 << 0,
    COMMAND_CHECK = 1 << 1,
    COMMAND_CONFIRM = 1 << 2,
    COMMAND_DIFF = 1 << 3,
    COMMAND_MERGE = 1 << 4,
    COMMAND_PROFILE = 1 << 5,
    COMMAND_QUERY = 1 << 6,
    COMMAND_RECORD = 1 << 7,
    COMMAND_REPORT = 1 << 8,
    COMMAND_SUPPRESS = 1 << 9,
    COMMAND_WITHOUT_OPTIONS = 1 << 10, /* Any command that takes only --help. */
};

/* The field of an option that is not given has the default from its row, or else zero. Texts point
 * into argv. */
struct options {     /* NOLINT(clang-analyzer-optin.performance.Padding): grouped by purpose. */
    char **operands; /* Up to a NULL. */
    const char *output;
    bool force;

    /* Analysis */
    uint64_t jobs, memory_bytes;
    bool follow;
    double patience_seconds;
    const char *shard;

    /* Reports */
    unsigned format; /* An index for the syntax's `format_name`. */
    const char *source_root, *suppressions, *baseline, *fail_on, *reason, *by, *test;
    bool allow_unchecked, each_test, include_libraries, show_infos;
    uint64_t hazard_status;
    double delay_seconds;

    /* Recording */
    const char *engine, *repeats, *profile, *values_at;
    uint64_t pool_bytes, max_bytes;
    double timeout_seconds, budget;
    bool keep_last, no_source, digests, leaks;
    const char *compared_places, *delay; /* As support/places.h describes them. */
    const char *selection; /* The launcher's summary of the options that leave work out. */

    /* Selection. The launcher's handler gathers the patterns, one on each line. */
    char *kernel_names, *excluded_kernel_names, *nvtx_ranges;
    bool profiles_from_start;
    uint64_t launch_skip, launch_count, launches_per_kernel, sample_blocks;
    const char *space;

    /* Profiling */
    const char *shown;
    uint64_t interval_cycles;
};

enum more_operands {
    NO_MORE_OPERANDS,
    ANY_MORE_OPERANDS,
    PROGRAM_ARGUMENTS, /* Like ANY_MORE_OPERANDS, but options end at the first operand. */
};

/* What a command's line looks like. */
struct syntax {
    const char *name;
    enum command command;
    const char *usage; /* After "racetape NAME ". */
    const char *purpose;
    int operands; /* The fewest. */
    enum more_operands more;
    /* With --format: the names of its values, the default first, and NULL beyond the last. */
    const char *(*format_name)(unsigned index);
};

/* An option as the user gave it. */
struct given_option {
    const char *name;  /* In full, without dashes. */
    const char *value; /* NULL if it takes none. */
    bool is_forwarded;
};

/* Sees each option in turn, after its field is set. It returns false after a message. */
typedef bool option_handler(void *context, const struct given_option *option);

enum parse_result {
    PARSE_OK,
    PARSE_HELP,  /* The help is on standard output, which is not yet flushed. */
    PARSE_ERROR, /* After a message. */
};

/* Reorders argv and replaces argv[0], as getopt needs. `handler` may be NULL. */
enum parse_result parse_command_line(int argc, char **argv, const struct syntax *syntax,
                                     struct options *options, option_handler *handler,
                                     void *context);

/* The last value of one option of a command that runs a program, or NULL. It ignores all errors. */
const char *find_option_value(int argc, char **argv, enum command command, const char *name);

#endif
