#include "analyzer/commands/arguments.h"

#include "analyzer/base/parallel.h"
#include "support/message.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONG_FORMAT = 256,
    LONG_ENGINE,
    LONG_POOL,
    LONG_ALLOW_UNCHECKED,
};

static const struct {
    unsigned flag; /* 0 for every command. */
    struct option option;
    const char *spelling, *help;
} known[] = {
    {OPTION_OUTPUT, {"output", required_argument, NULL, 'o'}, "-o, --output PATH", NULL},
    {OPTION_JOBS,
     {"jobs", required_argument, NULL, 'j'},
     "-j, --jobs N",
     "threads for the analysis (default: all processors)"},
    {OPTION_FORMAT, {"format", required_argument, NULL, LONG_FORMAT}, "    --format FORMAT", NULL},
    {OPTION_ENGINE,
     {"engine", required_argument, NULL, LONG_ENGINE},
     "    --engine ENGINE",
     "auto|inline|binary; see 'racetape record --help'"},
    {OPTION_POOL,
     {"pool", required_argument, NULL, LONG_POOL},
     "    --pool SIZE",
     "pinned memory between GPU and disk; see 'racetape record --help'"},
    {OPTION_ALLOW_UNCHECKED,
     {"allow-unchecked", no_argument, NULL, LONG_ALLOW_UNCHECKED},
     "    --allow-unchecked",
     "exit with 0 even if some kernels could not be checked"},
    {OPTION_FORCE, {"force", no_argument, NULL, 'f'}, "-f, --force", "replace existing output"},
    {0, {"help", no_argument, NULL, 'h'}, "-h, --help", "show this text"},
};

int finish(int status) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    message("cannot write to standard output: %s", strerror(errno));
    return EXIT_TROUBLE;
}

static bool accepts(const struct syntax *syntax, size_t index) {
    return (syntax->options & known[index].flag) == known[index].flag;
}

static _Noreturn void show_help(const char *command, const struct syntax *syntax) {
    printf("Usage: racetape %s %s\n%s\n\n", command, syntax->usage, syntax->purpose);
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (accepts(syntax, i))
            printf("  %-22s %s\n", known[i].spelling,
                   known[i].flag == OPTION_OUTPUT   ? syntax->output_help
                   : known[i].flag == OPTION_FORMAT ? syntax->formats
                                                    : known[i].help);
    exit(finish(EXIT_CLEAN));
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

static bool parse_format(const char *text, const char *formats, unsigned *format) {
    *format = 0;
    for (const char *name = formats; *name; ++*format) {
        size_t length = strcspn(name, "|");
        if (strlen(text) == length && strncasecmp(text, name, length) == 0)
            return true;
        name += length + (name[length] != '\0');
    }
    message("--format takes %s, not '%s'", formats, text);
    return false;
}

static bool take_option(int option, const struct syntax *syntax, struct arguments *arguments) {
    switch (option) {
    case 'o':
        arguments->output = optarg;
        return true;
    case 'j':
        return parse_jobs(optarg, &arguments->jobs);
    case LONG_FORMAT:
        return parse_format(optarg, syntax->formats, &arguments->format);
    case LONG_ENGINE:
        arguments->engine = optarg;
        return true;
    case LONG_POOL:
        arguments->pool = optarg;
        return true;
    case LONG_ALLOW_UNCHECKED:
        arguments->allow_unchecked = true;
        return true;
    case 'f':
        arguments->force = true;
        return true;
    default:
        return false; /* getopt has said why. */
    }
}

struct arguments parse_arguments(int argc, char **argv, const struct syntax *syntax) {
    struct option options[COUNT_OF(known) + 1] = {{0}};
    char letters[2 * COUNT_OF(known) + 2] = "";
    size_t length = 0;
    if (syntax->operands == PROGRAM_AND_ARGUMENTS)
        letters[length++] = '+';
    for (size_t i = 0, count = 0; i < COUNT_OF(known); i++) {
        if (!accepts(syntax, i))
            continue;
        options[count++] = known[i].option;
        if (known[i].option.val >= LONG_FORMAT)
            continue;
        letters[length++] = (char)known[i].option.val;
        if (known[i].option.has_arg)
            letters[length++] = ':';
    }
    static char program_name[] = "racetape"; /* For getopt's messages. */
    const char *command = argv[0];
    argv[0] = program_name;
    struct arguments arguments = {.jobs = default_threads()};
    for (int option; (option = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        if (option == 'h')
            show_help(command, syntax);
        if (!take_option(option, syntax, &arguments))
            reject(command, syntax);
    }
    int given = argc - optind;
    if (syntax->operands == PROGRAM_AND_ARGUMENTS ? given == 0 : given != syntax->operands) {
        message("too %s arguments", given > 0 && given > syntax->operands ? "many" : "few");
        reject(command, syntax);
    }
    arguments.operands = argv + optind;
    return arguments;
}
