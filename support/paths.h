#ifndef RACETAPE_SUPPORT_PATHS_H
#define RACETAPE_SUPPORT_PATHS_H

#include <stdbool.h>

/* Whether a source file belongs to the CUDA Toolkit or the system, and so not to the user. */
bool is_system_source(const char *path);

/* `name` in the directory of `file`. The caller frees it; NULL when memory runs out. */
char *path_beside(const char *file, const char *name);

/* `name` in the directory of the running program, with links resolved. NULL sets errno. */
char *path_beside_program(const char *name);

/* TMPDIR. Without that, the first gives NULL and the second the system's. */
const char *chosen_temporary_directory(void);
const char *temporary_directory(void);

/* Removes all that it can, without following links. False if something stays. It may be called
 * from a signal handler. */
bool remove_tree(const char *path);

#endif
