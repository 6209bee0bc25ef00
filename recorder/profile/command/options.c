#include "recorder/profile/command/options.h"

#include "recorder/launcher/options.h"
#include "support/message.h"
#include "support/sizes.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#define SHORTEST_INTERVAL (UINT64_C(1) << 5)
#define DEFAULT_INTERVAL (UINT64_C(1) << 14)
#define LONGEST_INTERVAL (UINT64_C(1) << 31)

static const char help[] =
    "Usage: racetape profile -o PROFILE [OPTIONS] -- PROGRAM [ARGS...]\n"
    "       racetape profile --show PROFILE\n"
    "Time and sample a CUDA program's kernels, and estimate what recording them would cost.\n"
    "\n"
    "  -o, --output PROFILE   the file to create, such as run.prof\n"
    "      --interval CYCLES  between an SM's samples (default 16384); 0 takes timings only\n"
    "  -f, --force            replace an existing profile\n"
    "      --show PROFILE     print all of a saved profile on standard output\n"
    "  -h, --help             show this text\n";

/* The hardware takes powers of two. */
static bool parse_interval(const char *text, uint64_t *cycles) {
    uint64_t number = 0;
    if (!parse_count(text, &number) || number > LONGEST_INTERVAL ||
        (number && number < SHORTEST_INTERVAL)) {
        message("--interval takes 0, or a number of cycles from 32 to 2147483648, not '%s'", text);
        return false;
    }
    *cycles = number ? UINT64_C(1) << (63 - __builtin_clzll(number)) : 0;
    return true;
}

static bool take_profile_option(int option, struct profile_options *options) {
    if (option == 'h')
        exit(fputs(help, stdout) < 0 || fflush(stdout) != 0 ? EXIT_RECORDING_FAILED : 0);
    if (option == 'i')
        return parse_interval(optarg, &options->interval_cycles);
    if (option == 'o')
        options->output = optarg;
    else if (option == 's')
        options->shown = optarg;
    else if (option == 'f')
        options->force = true;
    return option != '?'; /* getopt has said why. */
}

static const char *what_is_amiss(const struct profile_options *options) {
    if (options->shown)
        return options->output || *options->command ? "--show takes no -o and no program" : NULL;
    if (!options->output)
        return "needs -o PROFILE, or --show PROFILE";
    return *options->command ? NULL : "needs a program to run";
}

bool parse_profile_options(int argc, char **argv, struct profile_options *options) {
    static const struct option known[] = {
        {"output", required_argument, NULL, 'o'}, {"interval", required_argument, NULL, 'i'},
        {"show", required_argument, NULL, 's'},   {"force", no_argument, NULL, 'f'},
        {"help", no_argument, NULL, 'h'},         {0},
    };
    *options = (struct profile_options){.interval_cycles = DEFAULT_INTERVAL};
    for (int option; (option = getopt_long(argc, argv, "+o:fh", known, NULL)) != -1;)
        if (!take_profile_option(option, options))
            return false;
    options->command = argv + optind;
    const char *amiss = what_is_amiss(options);
    if (amiss)
        message("profile %s; see 'racetape profile --help'", amiss);
    return !amiss;
}
