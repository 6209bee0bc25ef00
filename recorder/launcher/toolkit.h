/* Finds the parts of the CUDA Toolkit. Each function names cause and remedy when it fails. */
#ifndef RACETAPE_LAUNCHER_TOOLKIT_H
#define RACETAPE_LAUNCHER_TOOLKIT_H

#include <stdbool.h>

/* The caller frees the path. */
char *find_sanitizer_library(void);
char *find_cupti_library(void);

/* The same. That it finds none is worth a message only if it is required, or the user chose one. */
char *find_ptxas(const char *sanitizer_library, bool is_required);

#endif
