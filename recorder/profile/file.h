/* A profile's file, as racetape-profile(1) specifies it. */
#ifndef RACETAPE_PROFILE_FILE_H
#define RACETAPE_PROFILE_FILE_H

#include "recorder/profile/profile.h"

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

#endif
