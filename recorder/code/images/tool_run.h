/* Runs a compiler from within the recorded program, whose streams and signal handlers stay as they
 * are. Its files are in memory, so none is left behind however the program ends. */
#ifndef RACETAPE_IMAGES_TOOL_RUN_H
#define RACETAPE_IMAGES_TOOL_RUN_H

#include <stddef.h>

/* The paths by which the tool's arguments name its files. */
#define TOOL_INPUT "/proc/self/fd/0"
#define TOOL_OUTPUT "/proc/self/fd/3"

struct tool_run {
    int status; /* From waitpid. It is 0 also if the program took it or ignores SIGCHLD. */
    char *messages, *output; /* The caller frees both. */
    size_t output_size;
};

/* Returns 0, or an errno value. */
int run_tool(const char *const arguments[], const char *input, struct tool_run *run);

#endif
