#include "recorder/launcher/options.h"

#include "support/message.h"

#include <assert.h>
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
    struct selection_request *filters;
    const char *max_size, *budget;
};

static bool keep_text(void *context, const struct given_option *option) {
    struct reading *reading = context;
    if (strcmp(option->name, "max-size") == 0)
        reading->max_size = option->value;
    if (strcmp(option->name, "budget") == 0)
        reading->budget = option->value;
    for (enum filter_kind kind = 0; kind < FILTER_KINDS; kind++)
        if (strcmp(option->name, filter_options[kind].name) == 0)
            return request_filter(reading->filters, kind, option->value);
    assert(option->has_field);
    return true;
}

static bool lacks_global_memory(const struct selection_request *request) {
    const char *space = request->values[FILTER_SPACE];
    struct filters filters = {0};
    return space && parse_filter(&filters, FILTER_SPACE, space) &&
           filters.only_space == RT_SPACE_SHARED;
}

static bool is_complete(const struct options *options, const struct selection_request *filters) {
    if (!options->output || !*options->operands)
        message("record needs %s; see 'racetape record --help'",
                options->output ? "a program to run" : "-o TRACE");
    else if (options->keep_last && !options->max_bytes)
        message("--keep-last needs --max-size, which says how much to keep");
    else if (options->budget > 0 && !options->profile)
        message(
            "--budget needs --profile; make one with 'racetape profile -o run.prof -- PROGRAM'");
    else if (options->digests && lacks_global_memory(filters))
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
    print_request(out, reading->filters);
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

bool parse_record_options(int argc, char **argv, struct options *options,
                          struct selection_request *filters) {
    struct reading reading = {options, filters};
    return is_parsed(parse_command_line(argc, argv, &syntax, options, keep_text, &reading)) &&
           is_complete(options, filters) && describe_selection(&reading);
}
