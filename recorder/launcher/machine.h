/* What the launchers of `racetape record` and `racetape profile` share: their exit statuses, and
 * what they need from this machine, which is the driver, parts of the CUDA Toolkit, the program and
 * its environment. A function that fails names cause and remedy. The caller frees the paths. */
#ifndef RACETAPE_LAUNCHER_MACHINE_H
#define RACETAPE_LAUNCHER_MACHINE_H

#include "support/options.h"

#include <stdio.h>
#include <stdlib.h>

enum launcher_exit {
    EXIT_TIMED_OUT = 124,
    EXIT_RECORDING_FAILED = 125,
    EXIT_CANNOT_EXECUTE = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_BY_SIGNAL = 128, /* Plus its number. */
};

/* Ends the program after --help. */
static inline bool is_parsed(enum parse_result result) {
    if (result == PARSE_HELP)
        exit(fflush(stdout) != 0 || ferror(stdout) ? EXIT_RECORDING_FAILED : 0);
    return result == PARSE_OK;
}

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

/* NULL or 0 unsets the variable, so that what an earlier run has left does not narrow this one. */
bool set_variable(const char *name, const char *value);
bool set_number(const char *name, uint64_t number);

/* To the path of one of racetape's libraries. `title` names it for the user. */
bool set_library(const char *variable, const char *file, const char *title);

#endif
