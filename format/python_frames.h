/* What the recorder and the analyzer must agree on about frames of Python. */
#ifndef RACETAPE_FORMAT_PYTHON_FRAMES_H
#define RACETAPE_FORMAT_PYTHON_FRAMES_H

#include "racetape/records.h"

#include <fnmatch.h>
#include <string.h>

static inline bool is_python_frame(const struct rt_frame *frame) {
    return strcmp(frame->module, RT_PYTHON_MODULE) == 0;
}

/* A file that torch.compile has written: a 'c', a hash of its content, and ".py". */
static inline bool is_inductors_file(const char *path) {
    const size_t name_bytes = 55;
    return strlen(basename(path)) == name_bytes &&
           fnmatch("c+([a-z2-7]).py", basename(path), FNM_EXTMATCH) == 0;
}

/* Whether Python code is not the user's: a package, the standard library, the script that starts
 * an installed command, or code that a program has made. */
static inline bool is_installed_python(const char *path) {
    return strstr(path, "/site-packages/") || strstr(path, "/dist-packages/") ||
           fnmatch("*/lib?(64)/python3.+([0-9])?(t)/*", path, FNM_EXTMATCH) == 0 ||
           fnmatch("*/bin/+([!./])", path, FNM_EXTMATCH) == 0 || *path == '<' ||
           is_inductors_file(path);
}

/* The interpreter, and that by which it calls C. It may have line info, but is not the user's. */
static inline bool is_interpreter(const char *module) {
    return fnmatch("@(python|libpython|libffi[.-]|_ctypes.)*", module, FNM_EXTMATCH) == 0;
}

#endif
