#include "recorder/launcher/options.h"

#include "support/message.h"
#include "support/places.h"
#include "support/sizes.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SMALLEST_POOL (UINT64_C(64) << 10)
#define DEFAULT_POOL (UINT64_C(256) << 20)
#define LARGEST_POOL (UINT64_C(64) << 30)
#define SMALLEST_LIMIT (UINT64_C(1) << 20)

enum {
    FIRST_FILTER = 256
}; /* The code of a filter's option is this plus its kind. */

/* The options, and their texts where the trace repeats them. */
struct reading {
    struct options *options;
    const char *max_size, *budget;
};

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
    "      --timeout TIME   end the program after 30s, 1.5m or 2h, and save what its kernels did\n"
    "      --no-source      leave source text out of the trace\n"
    "  -f, --force          replace an existing trace\n"
    "  -h, --help           show this text\n"
    "\n"
    "Values:\n"
    "      --values-at DATABASE  compare what the sides of its races between writes store\n"
    "      --digests             sum up what each launch stores, for 'racetape diff'\n"
    "\n"
    "Limits:\n"
    "      --max-size SIZE    stop recording when the trace has this size, from 1M\n"
    "      --keep-last        at that size, go on and delete the oldest launches instead\n"
    "      --profile PROFILE  add the samples of 'racetape profile', which rank the hazards\n"
    "      --budget FACTOR    with a profile, thin out repeats to take at most, say, 3x as long\n"
    "\n"
    "Selection (see 'man racetape-selection'):\n"
    "      --kernel-name PATTERN          only these kernels: a name with wildcards, or\n"
    "                                     kne=NAME, kns=SUBSTRING or regex=EXPRESSION\n"
    "      --kernel-name-exclude PATTERN  not these kernels\n"
    "      --nvtx-range PATTERN           only launches within these NVTX ranges\n"
    "      --profile-from-start on|off    off: only from cudaProfilerStart to cudaProfilerStop\n"
    "  -s, --launch-skip N                not the first N of those launches\n"
    "  -c, --launch-count N               only the next N\n"
    "      --launches-per-kernel N        only the first N of each kernel\n"
    "      --sample-blocks N              only one block in N\n"
    "      --space shared|global|all      only accesses to this memory\n"
    "The options that take a pattern may be repeated.\n";

static bool parse_pool(const char *text, uint64_t *bytes) {
    uint64_t size = 0;
    if (strchr(text, '.') || !parse_size(text, &size) || size < SMALLEST_POOL ||
        size > LARGEST_POOL) {
        message("--pool takes a whole size from 64K to 64G, not '%s'", text);
        return false;
    }
    *bytes = UINT64_C(1) << (63 - __builtin_clzll(size));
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

static bool parse_max_size(const char *text, uint64_t *bytes) {
    if (parse_size(text, bytes) && *bytes >= SMALLEST_LIMIT)
        return true;
    message("--max-size takes a size from 1M, such as 500M or 1.5G, not '%s'", text);
    return false;
}

static bool parse_timeout(const char *text, double *seconds) {
    if (parse_duration(text, seconds) && *seconds > 0)
        return true;
    message("--timeout takes a time above 0, such as 30s, 1.5m or 2h, not '%s'", text);
    return false;
}

static bool parse_budget(const char *text, double *budget) {
    long double factor = 0;
    bool is_valid = parse_amount(text, &(struct unit){"x \u00d7", 1}, 1, &factor) && factor >= 1;
    if (!is_valid)
        message("--budget takes a factor from 1, such as 3x or 2.5x, not '%s'", text);
    *budget = (double)factor;
    return is_valid;
}

static bool take_option(int option, struct reading *reading) {
    struct options *options = reading->options;
    switch (option) {
    case 'o':
        options->trace = optarg;
        return true;
    case 'e':
        return parse_engine(optarg, &options->engine);
    case 'p':
        return parse_pool(optarg, &options->pool_bytes);
    case 't':
        return parse_timeout(optarg, &options->timeout_seconds);
    case 'm':
        reading->max_size = optarg;
        return parse_max_size(optarg, &options->max_bytes);
    case 'k':
        options->keep_last = true;
        return true;
    case 'n':
        options->no_source = true;
        return true;
    case 'v': /* racetape has read it, and hands on its places. */
        return true;
    case 'C':
        options->compared_places = optarg;
        return true;
    case 'D':
        options->delay = optarg;
        return true;
    case 'd':
        options->digests = true;
        return true;
    case 'P':
        options->profile = optarg;
        return true;
    case 'b':
        reading->budget = optarg;
        return parse_budget(optarg, &options->budget);
    case 's':
        return request_filter(options->by_hand, FILTER_LAUNCH_SKIP, optarg);
    case 'c':
        return request_filter(options->by_hand, FILTER_LAUNCH_COUNT, optarg);
    case 'x':
        message("record finds no hazards itself, so --error-exitcode belongs to 'racetape check' "
                "and 'racetape report'");
        return false;
    case 'f':
        options->force = true;
        return true;
    case 'h':
        exit(fputs(help, stdout) < 0 || fflush(stdout) != 0 ? EXIT_RECORDING_FAILED : 0);
    default: /* Of an unknown one, getopt has said why. */
        return option >= FIRST_FILTER &&
               request_filter(options->by_hand, (enum filter_kind)(option - FIRST_FILTER), optarg);
    }
}

static bool take_options(int argc, char **argv, struct reading *reading) {
    static const struct option general[] = {
        {"output", required_argument, NULL, 'o'},
        {"engine", required_argument, NULL, 'e'},
        {"pool", required_argument, NULL, 'p'},
        {"timeout", required_argument, NULL, 't'},
        {"max-size", required_argument, NULL, 'm'},
        {"keep-last", no_argument, NULL, 'k'},
        {"no-source", no_argument, NULL, 'n'},
        {"values-at", required_argument, NULL, 'v'},
        {COMPARE_OPTION, required_argument, NULL, 'C'},
        {DELAY_OPTION, required_argument, NULL, 'D'},
        {"digests", no_argument, NULL, 'd'},
        {"profile", required_argument, NULL, 'P'},
        {"budget", required_argument, NULL, 'b'},
        {"error-exitcode", optional_argument, NULL, 'x'},
        {"force", no_argument, NULL, 'f'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct option known[FILTER_KINDS + COUNT_OF(general)];
    for (int kind = 0; kind < FILTER_KINDS; kind++)
        known[kind] = (struct option){filter_options[kind].name, required_argument, NULL,
                                      FIRST_FILTER + kind};
    memcpy(known + FILTER_KINDS, general, sizeof general);
    for (int option; (option = getopt_long(argc, argv, "+o:s:c:fh", known, NULL)) != -1;)
        if (!take_option(option, reading))
            return false;
    reading->options->command = argv + optind;
    return true;
}

static bool lacks_global_memory(const struct options *options) {
    const char *space = options->by_hand->values[FILTER_SPACE];
    struct filters filters = {0};
    return space && parse_filter(&filters, FILTER_SPACE, space) &&
           filters.only_space == RT_SPACE_SHARED;
}

static bool is_complete(const struct options *options) {
    if (!options->trace || !*options->command)
        message("record needs %s; see 'racetape record --help'",
                options->trace ? "a program to run" : "-o TRACE");
    else if (options->keep_last && !options->max_bytes)
        message("--keep-last needs --max-size, which says how much to keep");
    else if (options->budget > 0 && !options->profile)
        message(
            "--budget needs --profile; make one with 'racetape profile -o run.prof -- PROGRAM'");
    else if (options->digests && lacks_global_memory(options))
        message("digests are of global memory, which --space shared leaves out");
    else
        return true;
    return false;
}

static bool describe_selection(const struct reading *reading) {
    static char *text; /* Lasts as long as the options' other texts. */
    struct options *options = reading->options;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out) {
        message("out of memory");
        return false;
    }
    print_request(out, options->by_hand);
    if (reading->budget) {
        print_option(out, "profile", options->profile);
        print_option(out, "budget", reading->budget);
    }
    if (reading->max_size)
        print_option(out, "max-size", reading->max_size);
    if (options->keep_last)
        print_option(out, "keep-last", NULL);
    fclose(out);
    options->selection = length ? text + 1 : NULL;
    return true;
}

bool parse_options(int argc, char **argv, struct options *options) {
    static struct selection_request by_hand;
    *options = (struct options){.pool_bytes = DEFAULT_POOL, .engine = "auto", .by_hand = &by_hand};
    struct reading reading = {options};
    return take_options(argc, argv, &reading) && is_complete(options) &&
           describe_selection(&reading);
}
