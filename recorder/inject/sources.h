#ifndef RACETAPE_INJECT_SOURCES_H
#define RACETAPE_INJECT_SOURCES_H

#include <stdint.h>

/* A line of one of the user's files, trimmed and valid for good. NULL if the file cannot be read,
 * or no longer has the size that it was compiled with (0: unknown). Thread-safe. */
const char *source_line(const char *path, uint64_t compiled_size, uint64_t line);

#endif
