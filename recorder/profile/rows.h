/* A line of a profile: a tag, numbers, and perhaps a text. */
#ifndef RACETAPE_PROFILE_ROWS_H
#define RACETAPE_PROFILE_ROWS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
    LONGEST_ROW_TEXT = 1 << 16, /* Longer ones are cut. */
    LONGEST_ROW = 4 * LONGEST_ROW_TEXT,
};

void write_row(FILE *out, const char *tag, const uint64_t *numbers, size_t count, const char *text);

/* These take their fields off the front of `*rest`. A text takes all, and is decoded in place. */
const char *take_row_tag(char **rest);
bool take_row_numbers(char **rest, uint64_t *numbers, size_t count);
const char *take_row_text(char **rest); /* NULL if it is malformed. */

#endif
