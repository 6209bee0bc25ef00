/* Compiles PTX to a cubin. Threads may do so at the same time. */
#ifndef RACETAPE_IMAGES_ASSEMBLER_H
#define RACETAPE_IMAGES_ASSEMBLER_H

#include <stdbool.h>
#include <stddef.h>

/* Runs the program at the path `ptxas`, or finds the result in the cache. The caller frees
 * `*cubin`, or after false `*error`, which is one line, or NULL if memory ran out. */
bool assemble_ptx(const char *ptxas, const char *text, const char *target, bool with_lines,
                  void **cubin, size_t *size, char **error);

#endif
