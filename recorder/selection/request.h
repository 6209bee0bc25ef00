/* The launcher's side of selection by hand: what the user asked for, as text. */
#ifndef RACETAPE_SELECTION_REQUEST_H
#define RACETAPE_SELECTION_REQUEST_H

#include "recorder/selection/filters.h"

#include <stdio.h>

struct selection_request {
    char *values[FILTER_KINDS]; /* For their variables. NULL where an option leaves nothing out. */
};

/* False after a message. */
bool request_filter(struct selection_request *request, enum filter_kind kind, const char *text);

/* These print options as a shell would take them, each after a blank. `value` may be NULL. */
void print_option(FILE *out, const char *name, const char *value);
void print_request(FILE *out, const struct selection_request *request);

#endif
