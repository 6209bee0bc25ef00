#ifndef RACETAPE_BUDGET_PROFILE_FILE_H
#define RACETAPE_BUDGET_PROFILE_FILE_H

#include "recorder/config/budget/profile.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* A profile's file, as racetape-profile(1) specifies it. */

#define PROFILE_MAGIC "racetape-profile"

enum {
    PROFILE_VERSION = 1,
};

/* Adds the file's counts to those of `profile`. False after a message. */
bool profile_load(struct profile *profile, const char *path);

/* Whether it starts as a profile of any version does. */
bool is_profile_file(const char *path);

/* Writes `draft` and renames it, so that `path` is always whole. On failure, errno tells why. */
bool profile_save(const struct profile *profile, const char *draft, const char *path);

/* A line of a profile: a tag, numbers, and perhaps a text. */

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
