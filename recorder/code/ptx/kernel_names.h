/* Finds the kernels in PTX that has not been parsed, and perhaps cannot be. */
#ifndef RACETAPE_PTX_KERNEL_NAMES_H
#define RACETAPE_PTX_KERNEL_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* The name of the first, or NULL. */
const char *next_kernel(const char *source, size_t *length);

bool defines_kernel(const char *source, const char *kernel);
bool defines_wanted_kernel(const char *source, bool (*is_wanted)(const char *kernel));

#endif
