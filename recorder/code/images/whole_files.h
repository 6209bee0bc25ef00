/* Reads and writes whole files. */
#ifndef RACETAPE_IMAGES_WHOLE_FILES_H
#define RACETAPE_IMAGES_WHOLE_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* Its bytes and a NUL, for the caller to free, or NULL. */
char *read_whole_file(int file, size_t *size);
char *read_file_at(const char *path, size_t *size);

bool write_whole(int file, const void *bytes, size_t size);

#endif
