/* Filters are the options that select launches, blocks and spaces, such as --kernel-name. The
 * launcher checks their texts and hands them on in environment variables, from which each recorded
 * process parses them again. So one parser serves both sides. */
#ifndef RACETAPE_SELECTION_FILTERS_H
#define RACETAPE_SELECTION_FILTERS_H

#include "racetape/records.h"
#include "recorder/config/selection/patterns.h"

#include <stdio.h>

enum filter_kind {
    FILTER_KERNEL_NAME,
    FILTER_KERNEL_NAME_EXCLUDE,
    FILTER_NVTX_RANGE,
    FILTER_PROFILE_FROM_START,
    FILTER_LAUNCH_SKIP,
    FILTER_LAUNCH_COUNT,
    FILTER_LAUNCHES_PER_KERNEL,
    FILTER_SAMPLE_BLOCKS,
    FILTER_SPACE,
    FILTER_KINDS,
};

struct filter_option {
    const char *name, *variable;
    bool repeats; /* Its values are then the lines of its variable. */
};

extern const struct filter_option filter_options[FILTER_KINDS];

/* With all zero, nothing is left out. */
struct filters {
    struct kernel_patterns included, excluded;
    bool needs_range, needs_profiler;
    uint64_t skip, count, per_kernel, block_step;
    enum rt_space only_space;
};

/* False after a message. */
bool parse_filter(struct filters *filters, enum filter_kind kind, const char *text);

bool filters_omit_launches(const struct filters *filters);

/* The launcher's side: what the user asked for, as text. */
struct selection_request {
    char *values[FILTER_KINDS]; /* For their variables. NULL where an option leaves nothing out. */
};

/* False after a message. */
bool request_filter(struct selection_request *request, enum filter_kind kind, const char *text);

/* These print options as a shell would take them, each after a blank. `value` may be NULL. */
void print_option(FILE *out, const char *name, const char *value);
void print_request(FILE *out, const struct selection_request *request);

#endif
