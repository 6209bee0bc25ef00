#include "analyzer/cli/arguments.h"

#include "analyzer/base/memory_limit.h"
#include "analyzer/base/parallel.h"
#include "analyzer/cli/help.h"
#include "analyzer/cli/options.h"
#include "support/message.h"
#include "support/paths.h"
#include "support/sizes.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#define DEFAULT_PATIENCE_SECONDS 600
#define DEFAULT_DELAY_SECONDS 0.2
#define LONGEST_DELAY_SECONDS 3600

enum {
    SMALLEST_MEMORY = 1 << 20,
    LARGEST_STATUS = 255,
};

int finish(int status) {
    bool has_lost_some = ferror(stdout);
    /* Some file systems report a failed write only at the close. */
    bool has_failed = fflush(stdout) != 0 || (fclose(stdout) != 0 && errno != EBADF);
    if (!has_failed && !has_lost_some)
        return status;
    message("cannot write to standard output: %s",
            has_failed ? strerror(errno) : "a part of it was lost");
    return EXIT_TROUBLE;
}

int status_for_user(const struct arguments *arguments, enum exit_status status) {
    return status == EXIT_HAZARDS ? arguments->hazard_status : (int)status;
}

void bound_memory_for(const struct arguments *arguments, const char *database) {
    const char *temporary = getenv("TMPDIR");
    char *beside = not_null(path_beside(database, "."));
    bound_memory(arguments->memory_bytes ? arguments->memory_bytes : memory_limit(),
                 temporary && *temporary ? temporary : beside);
    free(beside);
}

static _Noreturn void reject(const char *command, const struct syntax *syntax) {
    fprintf(stderr, "Usage: racetape %s %s\nSee 'racetape %s --help'.\n", command, syntax->usage,
            command);
    exit(EXIT_TROUBLE);
}

static bool parse_jobs(const char *text, unsigned *jobs) {
    char *end = NULL;
    long count = strtol(text, &end, 10);
    *jobs = count < MAX_THREADS ? (unsigned)count : MAX_THREADS;
    if (*end || count < 1)
        message("--jobs takes a whole number from 1, not '%s'", text);
    return !*end && count >= 1;
}

static bool is_valid(bool holds, const struct known_option *option, const char *wanted) {
    if (!holds)
        message("--%s takes %s, not '%s'", option->name, wanted, optarg);
    return holds;
}

/* `choices` is like "text|json". */
static bool parse_choice(const struct known_option *option, const char *choices, unsigned *index) {
    *index = 0;
    for (const char *name = choices; *name; ++*index) {
        size_t length = strcspn(name, "|");
        if (strlen(optarg) == length && strncasecmp(optarg, name, length) == 0)
            return true;
        name += length + (name[length] != '\0');
    }
    return is_valid(false, option, choices);
}

static bool take_choice(const struct known_option *option, const char *choices, const char **word) {
    unsigned index = 0;
    *word = optarg;
    return parse_choice(option, choices, &index);
}

static bool take_once(const struct known_option *option, const char **value) {
    bool is_first = !*value;
    if (!is_first)
        message("--%s may be given only once", option->name);
    *value = optarg;
    return is_first;
}

static bool take_option(const struct known_option *option, const struct syntax *syntax,
                        struct arguments *arguments) {
    uint64_t status = 0;
    switch (option->code) {
    case 'o':
        arguments->output = optarg;
        return true;
    case 'j':
        return parse_jobs(optarg, &arguments->jobs);
    case LONG_FORMAT:
        return parse_choice(option, syntax->formats, &arguments->format);
    case LONG_MEMORY:
        return is_valid(parse_size(optarg, &arguments->memory_bytes) &&
                            arguments->memory_bytes >= SMALLEST_MEMORY,
                        option, "a size from 1M, such as 500M or 2G");
    case LONG_PATIENCE:
        return is_valid(parse_duration(optarg, &arguments->patience_seconds), option,
                        "a time such as 30s, 10m or 2h");
    case LONG_ERROR_EXITCODE:
        if (!is_valid(parse_count(optarg, &status) && status <= LARGEST_STATUS, option,
                      "a number from 0 to 255"))
            return false;
        arguments->hazard_status = (int)status;
        return true;
    case LONG_DELAY:
        return is_valid(parse_duration(optarg, &arguments->delay_seconds) &&
                            arguments->delay_seconds <= LONGEST_DELAY_SECONDS,
                        option, "a time up to an hour, such as 0.5s or 1m");
    case LONG_VALUES_AT:
        arguments->values_at = optarg;
        return true;
    case LONG_SHARD:
        arguments->shard = optarg;
        return true;
    case LONG_SUPPRESSIONS:
        return take_once(option, &arguments->triage.suppressions);
    case LONG_BASELINE:
        return take_once(option, &arguments->triage.baseline);
    case LONG_FAIL_ON:
        return take_choice(option, "error|warning|info|never", &arguments->triage.fail_on);
    case LONG_SOURCE_ROOT:
        arguments->source_root = optarg;
        return true;
    case LONG_REASON:
        return take_once(option, &arguments->reason);
    case LONG_BY:
        return take_choice(option, "fingerprint|kernel|line|library|class", &arguments->by);
    case LONG_FOLLOW:
        return arguments->follow = true;
    case LONG_ALLOW_UNCHECKED:
        return arguments->allow_unchecked = true;
    case 'f':
        return arguments->force = true;
    default:
        PUSH(arguments->recording) = option->value ? format_text("--%s=%s", option->name, optarg)
                                                   : format_text("--%s", option->name);
        return true;
    }
}

/* For getopt, which returns the letter, or else LONG_FORMAT plus the index in known_options. */
struct spellings {
    struct option options[MAX_OPTIONS];
    char letters[2 * MAX_OPTIONS];
};

static int getopt_code(const struct known_option *option) {
    return option->code < LONG_FORMAT ? option->code : LONG_FORMAT + (int)(option - known_options);
}

static struct spellings spellings_of(const struct syntax *syntax) {
    struct spellings spellings = {{{0}}, ""};
    struct option *next = spellings.options;
    char *letter = spellings.letters;
    if (syntax->operands == PROGRAM_AND_ARGUMENTS)
        *letter++ = '+';
    for (const struct known_option *option = known_options; option->name; option++) {
        if (!accepts(syntax, option))
            continue;
        *next++ = (struct option){option->name, option->value ? required_argument : no_argument,
                                  NULL, getopt_code(option)};
        if (option->code >= LONG_FORMAT)
            continue;
        *letter++ = (char)option->code;
        if (option->value)
            *letter++ = ':';
    }
    return spellings;
}

static int fewest_operands(const struct syntax *syntax) {
    switch (syntax->operands) {
    case PROGRAM_AND_ARGUMENTS:
    case ONE_OR_MORE:
        return 1;
    case TWO_OR_MORE:
        return 2;
    case HAZARD_AND_PROGRAM:
        return 3;
    default:
        return syntax->operands;
    }
}

struct arguments parse_arguments(int argc, char **argv, const struct syntax *syntax) {
    static char program_name[] = "racetape"; /* For getopt's messages. */
    const char *command = argv[0];
    argv[0] = program_name;
    struct spellings spellings = spellings_of(syntax);
    struct arguments arguments = {.source_root = ".",
                                  .by = "fingerprint",
                                  .jobs = default_threads(),
                                  .patience_seconds = DEFAULT_PATIENCE_SECONDS,
                                  .delay_seconds = DEFAULT_DELAY_SECONDS,
                                  .hazard_status = EXIT_HAZARDS};
    for (int code;
         (code = getopt_long(argc, argv, spellings.letters, spellings.options, NULL)) != -1;) {
        const struct known_option *option = known_options;
        while (option->name && getopt_code(option) != code)
            option++;
        if (code == 'h') {
            print_help(command, syntax);
            exit(finish(EXIT_CLEAN));
        }
        if (!option->name || !take_option(option, syntax, &arguments))
            reject(command, syntax); /* Of an unknown one, getopt has said why. */
    }
    int given = argc - optind;
    int fewest = fewest_operands(syntax);
    if (given < fewest || (syntax->operands >= 0 && given > fewest)) {
        message("too %s arguments", given > fewest ? "many" : "few");
        reject(command, syntax);
    }
    arguments.operands = argv + optind;
    return arguments;
}

void arguments_release(struct arguments *arguments) {
    FOR_EACH (option, arguments->recording)
        free(*option);
    RELEASE(arguments->recording);
}

const char *find_values_at(int argc, char **argv) {
    struct spellings spellings =
        spellings_of(&(struct syntax){.operands = PROGRAM_AND_ARGUMENTS,
                                      .options = OPTION_OUTPUT | OPTION_FORCE | OPTION_RECORDING});
    const char *database = NULL;
    opterr = 0;
    for (int code;
         (code = getopt_long(argc, argv, spellings.letters, spellings.options, NULL)) != -1;)
        if (code >= LONG_FORMAT && known_options[code - LONG_FORMAT].code == LONG_VALUES_AT)
            database = optarg;
    return database;
}
