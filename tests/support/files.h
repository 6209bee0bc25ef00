/* Whole files, by their paths. Any failure ends the program. */
#ifndef RACETAPE_TESTS_FILES_H
#define RACETAPE_TESTS_FILES_H

#include <stddef.h>

/* Its bytes and a NUL, for the caller to free. `size` may be NULL. */
char *read_file(const char *path, size_t *size);

void write_file(const char *path, const void *bytes, size_t size);

/* Makes the directories that `name` has. */
void write_below(const char *directory, const char *name, const char *text);

#endif
