/* What recording and profiling need from this machine: the driver, parts of the CUDA Toolkit, and
 * the program. Each function names cause and remedy when it fails. The caller frees the paths. */
#ifndef RACETAPE_LAUNCHER_MACHINE_H
#define RACETAPE_LAUNCHER_MACHINE_H

#include <stdbool.h>

bool no_other_tool_attached(void);
bool driver_is_installed(void);

/* Slow, since it starts the driver. No program is injected afterwards. */
bool gpu_is_usable(void);

char *find_sanitizer_library(void);
char *find_cupti_library(void);

/* That it finds none is worth a message only if it is required, or the user chose one. */
char *find_ptxas(const char *sanitizer_library, bool is_required);

/* 0, or the shell's exit status for a program that cannot be started. */
int check_program(const char *name);
int program_failed_to_start(const char *name, int error);

#endif
