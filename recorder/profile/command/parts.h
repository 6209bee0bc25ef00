/* The driver loads the collector into each of the program's processes. Each leaves its own
 * profile, called a part, and its cubins in one directory. This module sets that up, and joins
 * the parts afterwards. */
#ifndef RACETAPE_PROFILE_PARTS_H
#define RACETAPE_PROFILE_PARTS_H

#include "recorder/config/budget/profile.h"

/* Beside the output, where all hosts of a job can write. An absolute path for the caller to free,
 * or NULL after a message. */
char *create_parts(const char *output);

/* Sets the variables that make the driver load the collector. False after a message. */
bool inject_collector(const char *parts, uint64_t interval_cycles);

/* Adds all that it can. False if a process has failed or a part is unreadable, after a message. */
bool gather_parts(const char *directory, struct profile *profile);

#endif
