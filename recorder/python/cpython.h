/* Reads CPython's frames straight from its memory. It never takes the GIL or any other lock of the
 * interpreter, since the caller may hold one of the driver's.
 *
 * A thread's own frames stand still while it is in a call, with or without the GIL. They keep their
 * code alive, whose names and line table never change. Another thread's may vanish at any moment,
 * so those are read through the kernel, which fails where a load would crash. */
#ifndef RACETAPE_PYTHON_CPYTHON_H
#define RACETAPE_PYTHON_CPYTHON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* False if the process has no interpreter of a known version. Call it before the others. */
bool find_cpython(void);

/* Goes through a thread's frames from the innermost. */
struct frame_walk {
    bool is_foreign;
    const char *next, *frame, *code;
    uint64_t position; /* In the code, as the version gives it. */
    uint64_t key;      /* Tells the frame's place from all others. */
    const char *file;  /* The last that was hashed. */
    uint64_t file_hash;
    unsigned steps;
};

/* Neither has frames while the interpreter is not running. */
struct frame_walk walk_own_frames(void);
struct frame_walk walk_frames_of(const void *thread);

bool next_frame(struct frame_walk *walk);

/* The newest of the interpreter's threads for NULL, and NULL after the oldest. */
const void *next_python_thread(const void *thread);
bool is_own_python_thread(const void *thread);

struct python_place {
    wchar_t *file, *function; /* NULL if they cannot be read. The caller frees them. */
    uint64_t line;            /* 0 if it has none. */
};

/* Of the walk's present frame. */
struct python_place read_place(const struct frame_walk *walk);

#endif
