/* Runs a tool of the CUDA Toolkit that makes a cubin, from within the recorded program. Its files
 * are in memory, so none is left behind however the program ends. */
#ifndef RACETAPE_IMAGES_TOOLS_H
#define RACETAPE_IMAGES_TOOLS_H

#include <stddef.h>

/* The paths by which the tool's arguments name its files. */
#define TOOL_INPUT "/proc/self/fd/0"
#define TOOL_OUTPUT "/proc/self/fd/3"
#define TOOL_SECOND_INPUT "/proc/self/fd/4"

struct tool_input {
    const void *bytes;
    size_t size;
};

/* The caller frees both. */
struct tool_result {
    void *cubin; /* NULL after a failure. */
    size_t size;
    char *error; /* One line, or NULL if memory ran out. */
};

/* The first argument is the tool's path. */
struct tool_result run_tool(const char *const arguments[], struct tool_input first,
                            struct tool_input second);

/* `number` is an errno value. */
struct tool_result failure_to_run(const char *path, int number);

#endif
