/* One run of racetape in a child process, in the current directory, and all that came of it. */
#ifndef RACETAPE_TESTS_TRIAL_H
#define RACETAPE_TESTS_TRIAL_H

#include "analyzer/base/memory.h"
#include "tests/faults/injector.h"

struct content {
    char *bytes; /* A zero follows them. */
    size_t size;
};

struct file {
    char *name;
    struct content content;
};

/* The current directory, which has only files. */
struct folder {
    VECTOR(struct file) files;
};

struct trial {
    int status; /* As a shell gives it. */
    uint64_t calls;
    struct content out, err;
    struct folder folder;
};

struct folder read_folder(void);
void folder_release(struct folder *folder);

/* Makes the directory hold `before`, and runs racetape's main with `argv`. */
struct trial run_trial(const struct folder *before, char **argv, struct fault fault);
void trial_release(struct trial *trial);

#endif
