#include "recorder/config/selection/filters.h"

#include "recorder/config/selection/wildcards.h"
#include "recorder/config/settings.h"
#include "support/message.h"
#include "support/sizes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const struct filter_option filter_options[FILTER_KINDS] = {
    [FILTER_KERNEL_NAME] = {"kernel-name", "RACETAPE_KERNEL_NAME", true},
    [FILTER_KERNEL_NAME_EXCLUDE] = {"kernel-name-exclude", "RACETAPE_KERNEL_NAME_EXCLUDE", true},
    [FILTER_NVTX_RANGE] = {"nvtx-range", RANGES_VARIABLE, true},
    [FILTER_PROFILE_FROM_START] = {"profile-from-start", "RACETAPE_PROFILE_FROM_START"},
    [FILTER_LAUNCH_SKIP] = {"launch-skip", "RACETAPE_LAUNCH_SKIP"},
    [FILTER_LAUNCH_COUNT] = {"launch-count", "RACETAPE_LAUNCH_COUNT"},
    [FILTER_LAUNCHES_PER_KERNEL] = {"launches-per-kernel", "RACETAPE_LAUNCHES_PER_KERNEL"},
    [FILTER_SAMPLE_BLOCKS] = {"sample-blocks", "RACETAPE_SAMPLE_BLOCKS"},
    [FILTER_SPACE] = {"space", "RACETAPE_SPACE"},
};

static bool refuse(const char *option, const char *wanted, const char *text) {
    message("--%s takes %s, not '%s'", option, wanted, text);
    return false;
}

/* `words` are separated by bars. */
static bool is_one_of(const char *text, const char *words) {
    char *copy = strdup(text);
    const char *word = copy ? trim_blanks(copy) : "";
    bool found = false;
    for (const char *at = words; *at && !found; at += strspn(at, "|")) {
        size_t length = strcspn(at, "|");
        found = strlen(word) == length && strncasecmp(word, at, length) == 0;
        at += length;
    }
    free(copy);
    return found;
}

static bool parse_ranges(struct filters *filters, const char *option, const char *text) {
    char *copy = strdup(text);
    char *rest = copy;
    filters->needs_range = next_pattern_line(&rest) != NULL;
    free(copy);
    return filters->needs_range || refuse(option, "a pattern", text);
}

static bool parse_start(struct filters *filters, const char *option, const char *text) {
    filters->needs_profiler = is_one_of(text, "off|no|false|0");
    return filters->needs_profiler || is_one_of(text, "on|yes|true|1") ||
           refuse(option, "on or off", text);
}

static bool parse_launches(uint64_t *launches, const char *option, const char *text) {
    return parse_count(text, launches) || refuse(option, "a whole number from 0", text);
}

static bool parse_block_step(struct filters *filters, const char *option, const char *text) {
    uint64_t step = 0;
    if (!parse_count(text, &step) || step == 0 || step > UINT32_MAX)
        return refuse(option, "a whole number N from 1 to 4294967295, for one block in N", text);
    filters->block_step = step > 1 ? step : 0;
    return true;
}

static bool parse_space(struct filters *filters, const char *option, const char *text) {
    filters->only_space = is_one_of(text, "shared")   ? RT_SPACE_SHARED
                          : is_one_of(text, "global") ? RT_SPACE_GLOBAL
                                                      : RT_SPACE_NONE;
    return filters->only_space || is_one_of(text, "all") ||
           refuse(option, "shared, global or all", text);
}

bool parse_filter(struct filters *filters, enum filter_kind kind, const char *text) {
    const char *option = filter_options[kind].name;
    switch (kind) {
    case FILTER_KERNEL_NAME:
        return add_kernel_patterns(&filters->included, option, text);
    case FILTER_KERNEL_NAME_EXCLUDE:
        return add_kernel_patterns(&filters->excluded, option, text);
    case FILTER_NVTX_RANGE:
        return parse_ranges(filters, option, text);
    case FILTER_PROFILE_FROM_START:
        return parse_start(filters, option, text);
    case FILTER_LAUNCH_SKIP:
        return parse_launches(&filters->skip, option, text);
    case FILTER_LAUNCH_COUNT:
        return parse_launches(&filters->count, option, text);
    case FILTER_LAUNCHES_PER_KERNEL:
        return parse_launches(&filters->per_kernel, option, text);
    case FILTER_SAMPLE_BLOCKS:
        return parse_block_step(filters, option, text);
    default:
        return parse_space(filters, option, text);
    }
}

bool filters_omit_launches(const struct filters *filters) {
    return filters->included.list.count || filters->excluded.list.count || filters->needs_range ||
           filters->needs_profiler || filters->skip || filters->count || filters->per_kernel;
}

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

bool request_filter(struct selection_request *request, enum filter_kind kind, const char *text) {
    struct filters filters = {0};
    bool is_valid = parse_filter(&filters, kind, text);
    bool leaves_out = filters_omit_launches(&filters) || filters.block_step || filters.only_space;
    free_kernel_patterns(&filters.included);
    free_kernel_patterns(&filters.excluded);
    if (!filter_options[kind].repeats) {
        free(request->values[kind]);
        request->values[kind] = NULL;
    }
    return is_valid && (!leaves_out || append_line(&request->values[kind], text));
}

static bool needs_quotes(const char *word) {
    while (*word && (isalnum((unsigned char)*word) || strchr("_-+=.,:/@%", *word)))
        word++;
    return *word != '\0';
}

void print_option(FILE *out, const char *name, const char *value) {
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

void print_request(FILE *out, const struct selection_request *request) {
    for (enum filter_kind kind = 0; kind < FILTER_KINDS; kind++) {
        char *copy = request->values[kind] ? strdup(request->values[kind]) : NULL;
        for (char *rest = copy, *line; (line = next_pattern_line(&rest));)
            print_option(out, filter_options[kind].name, line);
        free(copy);
    }
}
