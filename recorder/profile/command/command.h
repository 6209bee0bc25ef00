/* The steps of `racetape profile`. */
#ifndef RACETAPE_COMMAND_COMMAND_H
#define RACETAPE_COMMAND_COMMAND_H

#include "recorder/code/cubin/disassembly.h"
#include "recorder/config/budget/profile.h"

#include <stdio.h>

/* The driver loads the collector into each of the program's processes. Each leaves its own
 * profile, called a part, and its cubins in one directory. parts.c sets that up, and joins
 * the parts afterwards. */

/* Beside the output, where all hosts of a job can write. An absolute path for the caller to free,
 * or NULL after a message. */
char *create_parts(const char *output);

/* Sets the variables that make the driver load the collector. False after a message. */
bool inject_collector(const char *parts, uint64_t interval_cycles);

/* Adds all that it can. False if a process has failed or a part is unreadable, after a message. */
bool gather_parts(const char *directory, struct profile *profile);

/* attribution.c turns the samples at each pc into those of source lines. */

/* Both return false if memory runs out. An image that is no cubin is passed over. */
bool attribute_to_cubin(struct profile *profile, uint64_t checksum, const void *image, size_t size);

/* After the last cubin. Samples in code that was not saved get no line. */
bool attribute_the_rest(struct profile *profile);

/* Prints the totals, the kernels and the source lines.
 * `is_brief` leaves out all but the hottest, and cuts long names. False if memory runs out. */
bool print_profile(FILE *out, const struct profile *profile, bool is_brief);

#endif
