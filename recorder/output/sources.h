/* Copies lines of the user's source files into the trace, so that a report can quote them on
 * another machine. */
#ifndef RACETAPE_OUTPUT_SOURCES_H
#define RACETAPE_OUTPUT_SOURCES_H

#include "racetape/records.h"

/* Gives a frame in one of the user's files its text, valid for good, and writes the lines around
 * it; with --no-source, only the hash. Does nothing if the file cannot be read, or no longer has
 * the size that it was compiled with (0: unknown). Thread-safe. */
void add_source(struct rt_frame *frame, uint64_t compiled_size);

#endif
