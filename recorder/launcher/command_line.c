#include "recorder/launcher/launcher.h"

#include "recorder/config/selection/patterns.h"
#include "recorder/launcher/machine.h"
#include "support/message.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static const struct syntax syntax = {
    "record",
    COMMAND_RECORD,
    .usage = "-o TRACE [OPTIONS] -- PROGRAM [ARGS...]",
    .purpose = "Run a CUDA program and record what its kernels do to memory.",
    .more = PROGRAM_ARGUMENTS,
};

/* The options, and their texts where the trace repeats them. */
struct reading {
    struct options *options;
    const char *max_size, *budget;
};

static bool append_line(char **lines, const char *line) {
    char *joined = NULL;
    if (asprintf(&joined, "%s%s%s", *lines ? *lines : "", *lines ? "\n" : "", line) < 0) {
        message("out of memory");
        return false;
    }
    free(*lines);
    *lines = joined;
    return true;
}

static bool are_kernel_patterns(const struct given_option *option) {
    struct kernel_patterns patterns = {0};
    bool are_valid = add_kernel_patterns(&patterns, option->name, option->value);
    free_kernel_patterns(&patterns);
    return are_valid;
}

static bool has_pattern(const struct given_option *option) {
    char *copy = strdup(option->value);
    bool has_one = next_pattern_line(&(char *){copy}) != NULL;
    free(copy);
    if (!has_one)
        message("--%s takes a pattern, not '%s'", option->name, option->value);
    return has_one;
}

static bool keep_text(void *context, const struct given_option *option) {
    struct reading *reading = context;
    struct options *options = reading->options;
    if (strcmp(option->name, "max-size") == 0)
        reading->max_size = option->value;
    if (strcmp(option->name, "budget") == 0)
        reading->budget = option->value;
    if (strcmp(option->name, "kernel-name") == 0)
        return are_kernel_patterns(option) && append_line(&options->kernel_names, option->value);
    if (strcmp(option->name, "kernel-name-exclude") == 0)
        return are_kernel_patterns(option) &&
               append_line(&options->excluded_kernel_names, option->value);
    if (strcmp(option->name, "nvtx-range") == 0)
        return has_pattern(option) && append_line(&options->nvtx_ranges, option->value);
    return true;
}

static bool is_complete(const struct options *options) {
    if (!options->output || !*options->operands)
        message("record needs %s; see 'racetape record --help'",
                options->output ? "a program to run" : "-o TRACE");
    else if (options->keep_last && !options->max_bytes)
        message("--keep-last needs --max-size, which says how much to keep");
    else if (options->digests && strcmp(options->space, "shared") == 0)
        message("digests are of global memory, which --space shared leaves out");
    else
        return true;
    return false;
}

static bool needs_quotes(const char *word) {
    while (*word && (isalnum((unsigned char)*word) || strchr("_-+=.,:/@%", *word)))
        word++;
    return *word != '\0';
}

/* As a shell would take it, after a blank. `value` may be NULL. */
static void print_option(FILE *out, const char *name, const char *value) {
    fprintf(out, " --%s", name);
    if (!value)
        return;
    const char *quote = needs_quotes(value) ? "'" : "";
    fprintf(out, " %s", quote);
    for (const char *at = value; *at; at++)
        if (*at == '\'')
            fputs("'\\''", out);
        else
            fputc(*at, out);
    fputs(quote, out);
}

static void print_patterns(FILE *out, const char *name, const char *lines) {
    char *copy = lines ? strdup(lines) : NULL;
    for (char *rest = copy, *line; (line = next_pattern_line(&rest));)
        print_option(out, name, line);
    free(copy);
}

static void print_count(FILE *out, const char *name, uint64_t count) {
    if (count)
        fprintf(out, " --%s %" PRIu64, name, count);
}

/* The options that leave something out. */
static bool describe_selection(const struct reading *reading) {
    static char *text; /* Lasts as long as the options' other texts. */
    struct options *options = reading->options;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out) {
        message("out of memory");
        return false;
    }
    print_patterns(out, "kernel-name", options->kernel_names);
    print_patterns(out, "kernel-name-exclude", options->excluded_kernel_names);
    print_patterns(out, "nvtx-range", options->nvtx_ranges);
    if (!options->profiles_from_start)
        print_option(out, "profile-from-start", "off");
    print_count(out, "launch-skip", options->launch_skip);
    print_count(out, "launch-count", options->launch_count);
    print_count(out, "launches-per-kernel", options->launches_per_kernel);
    print_count(out, "sample-blocks", options->sample_blocks);
    if (strcmp(options->space, "all") != 0)
        print_option(out, "space", options->space);
    if (reading->budget && options->profile)
        print_option(out, "profile", options->profile);
    if (reading->budget)
        print_option(out, "budget", reading->budget);
    if (reading->max_size)
        print_option(out, "max-size", reading->max_size);
    if (options->keep_last)
        print_option(out, "keep-last", NULL);
    fclose(out);
    options->selection = length ? text + 1 : NULL;
    return true;
}

bool parse_record_options(int argc, char **argv, struct options *options) {
    struct reading reading = {options};
    if (!is_parsed(parse_command_line(argc, argv, &syntax, options, keep_text, &reading)))
        return false;
    options->sample_blocks = options->sample_blocks > 1 ? options->sample_blocks : 0;
    return is_complete(options) && describe_selection(&reading);
}
