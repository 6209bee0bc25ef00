#include "recorder/launcher/options.h"

#include "support/message.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SMALLEST_POOL (UINT64_C(64) << 10)
#define DEFAULT_POOL (UINT64_C(256) << 20)
#define LARGEST_POOL (UINT64_C(64) << 30)

static const char help[] =
    "Usage: racetape record -o TRACE [OPTIONS] -- PROGRAM [ARGS...]\n"
    "Run a CUDA program and record what its kernels do to memory.\n"
    "\n"
    "  -o, --output TRACE   the directory to create, such as run.tape\n"
    "      --engine ENGINE  auto: rewrite PTX where there is some, else patch machine code "
    "(default)\n"
    "                       inline: the same, and name the kernels that were not rewritten\n"
    "                       binary: always patch machine code\n"
    "      --pool SIZE      pinned memory between GPU and disk, from 64K (default 256M)\n"
    "  -f, --force          replace an existing trace\n"
    "  -h, --help           show this text\n";

/* The power of two of a unit such as K, KB or KiB, or -1. */
static int unit_shift(const char *unit) {
    static const char letters[] = "KMG";
    if (!*unit)
        return 0;
    const char *letter = strchr(letters, toupper((unsigned char)*unit));
    bool ends_well = !unit[1] || strcasecmp(unit + 1, "B") == 0 || strcasecmp(unit + 1, "iB") == 0;
    return letter && ends_well ? 10 * (int)(letter - letters + 1) : -1;
}

static bool parse_pool(const char *text, uint64_t *bytes) {
    char *unit = NULL;
    uint64_t number = strtoull(text, &unit, 10);
    int shift = unit_shift(unit + strspn(unit, " "));
    if (shift < 0 || number > LARGEST_POOL >> shift || number << shift < SMALLEST_POOL) {
        message("--pool takes a whole size from 64K to 64G, not '%s'", text);
        return false;
    }
    *bytes = UINT64_C(1) << (63 - __builtin_clzll(number << shift));
    return true;
}

static bool parse_engine(const char *text, const char **engine) {
    static const char *const engines[] = {"auto", "inline", "binary"};
    for (size_t i = 0; i < COUNT_OF(engines); i++) {
        *engine = engines[i];
        if (strcasecmp(text, *engine) == 0)
            return true;
    }
    message("--engine takes auto, inline or binary, not '%s'", text);
    return false;
}

static bool take_option(int option, struct options *options) {
    switch (option) {
    case 'o':
        options->trace = optarg;
        return true;
    case 'e':
        return parse_engine(optarg, &options->engine);
    case 'p':
        return parse_pool(optarg, &options->pool_bytes);
    case 'f':
        options->force = true;
        return true;
    case 'h':
        exit(fputs(help, stdout) < 0 || fflush(stdout) != 0 ? EXIT_RECORDING_FAILED : 0);
    default:
        return false; /* getopt has said why. */
    }
}

bool parse_options(int argc, char **argv, struct options *options) {
    static const struct option known[] = {
        {"output", required_argument, NULL, 'o'}, {"engine", required_argument, NULL, 'e'},
        {"pool", required_argument, NULL, 'p'},   {"force", no_argument, NULL, 'f'},
        {"help", no_argument, NULL, 'h'},         {0},
    };
    *options = (struct options){.pool_bytes = DEFAULT_POOL, .engine = "auto"};
    for (int option; (option = getopt_long(argc, argv, "+o:fh", known, NULL)) != -1;)
        if (!take_option(option, options))
            return false;
    options->command = argv + optind;
    if (options->trace && optind < argc)
        return true;
    message("record needs %s; see 'racetape record --help'",
            options->trace ? "a program to run" : "-o TRACE");
    return false;
}
