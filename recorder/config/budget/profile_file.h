/* Reads and writes a profile's file, which racetape-profile(1) specifies. Each line is a row: a
 * tag, numbers, and perhaps a text. */
#ifndef RACETAPE_BUDGET_PROFILE_FILE_H
#define RACETAPE_BUDGET_PROFILE_FILE_H

#include "recorder/config/budget/profile.h"

/* Adds the file's counts to those of `profile`. False after a message. */
bool profile_load(struct profile *profile, const char *path);

/* Whether it starts as a profile of any version does. */
bool is_profile_file(const char *path);

/* Writes `draft` and renames it, so that `path` is always whole. On failure, errno tells why. */
bool profile_save(const struct profile *profile, const char *draft, const char *path);

#endif
