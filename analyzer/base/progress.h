/* A line on the terminal for work that takes long. Elsewhere, and for short work, it is silent. */
#ifndef RACETAPE_BASE_PROGRESS_H
#define RACETAPE_BASE_PROGRESS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct progress {
    const char *activity;
    const char *kernel;
    uint64_t total;
    bool is_wanted;
    atomic_uint_fast64_t done;
    atomic_flag drawing; /* Guards the rest. */
    double due_at;
    bool shown;
};

/* Until this call a zeroed one stays silent. */
void progress_start(struct progress *progress);
void progress_begin_step(struct progress *progress, const char *activity, uint64_t total);

/* For a step whose progress is not measured. */
void progress_show_step(struct progress *progress, const char *activity);

/* At which the step has arrived. The name is mangled, and may be NULL. */
void progress_show_kernel(struct progress *progress, const char *name);

/* Thread-safe. */
void progress_add(struct progress *progress, uint64_t done);
void progress_end(struct progress *progress);

#endif
