#ifndef RACETAPE_LAUNCHER_MACHINE_H
#define RACETAPE_LAUNCHER_MACHINE_H

#include <stdbool.h>

/* What recording needs from this machine. Each function names cause and remedy when it fails. */

bool no_other_tool_attached(void);
bool driver_is_installed(void);

/* Slow, since it starts the driver. No program is injected afterwards. */
bool gpu_is_usable(void);

/* Finds programs as the shell would, and fails with its exit statuses. */

/* The real path, for the caller to free, or NULL. */
char *find_program(const char *name);

/* 0, or after a message the exit status for a program that cannot be started. */
int check_program(const char *name);
int program_failed_to_start(const char *name, int error);

/* Finds the parts of the CUDA Toolkit. Each function names cause and remedy when it fails. */

/* The caller frees the path. */
char *find_sanitizer_library(void);
char *find_cupti_library(void);

/* The same. That it finds none is worth a message only if it is required, or the user chose one. */
char *find_ptxas(const char *sanitizer_library, bool is_required);

#endif
