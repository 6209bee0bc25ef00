/* The directory in which the program's processes leave their profiles and cubins. */
#ifndef RACETAPE_PROFILE_PARTS_H
#define RACETAPE_PROFILE_PARTS_H

#include "recorder/config/budget/profile.h"

/* Beside the output, where all hosts of a job can write. An absolute path for the caller to free,
 * or NULL after a message. */
char *create_parts(const char *output);

/* Adds all that it can. False if a process has failed or a part is unreadable, after a message. */
bool gather_parts(const char *directory, struct profile *profile);

#endif
