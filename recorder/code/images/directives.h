/* Writes .loc directives, and at the end the files and function names that they refer to, in the
 * form that nvcc gives them. */
#ifndef RACETAPE_IMAGES_DIRECTIVES_H
#define RACETAPE_IMAGES_DIRECTIVES_H

#include "recorder/code/cubin/lines.h"

#include <stdio.h>

struct names {
    const char **items;
    size_t count;
};

/* Start with only `out` set. The names in the places must last until the end. */
struct directives {
    FILE *out;
    struct names files, functions;
    bool failed;
};

/* `places` are an instruction's and then those of the calls around it. */
void write_location(struct directives *directives, const struct source_place *places, size_t count);

/* Releases the names. False if memory has run out. */
bool finish_directives(struct directives *directives);

#endif
