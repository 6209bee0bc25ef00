#include "analyzer/base/progress.h"

#include "support/system.h"

#include <stdio.h>
#include <unistd.h>

#define FIRST_DELAY_SECONDS 0.5
#define INTERVAL_SECONDS 0.1
#define CLEAR_LINE "\r\033[K"

enum {
    MIN_REPORTED = 1 << 14, /* Threads that reported every bit would contend for the counter. */
};

void progress_start(struct progress *progress) {
    *progress = (struct progress){
        .drawing = ATOMIC_FLAG_INIT,
        .is_wanted = isatty(STDERR_FILENO),
        .due_at = seconds_now() + FIRST_DELAY_SECONDS,
    };
}

void progress_begin_step(struct progress *progress, const char *activity, uint64_t total) {
    progress->activity = activity;
    progress->total = total;
    progress->done = 0;
}

void progress_add(struct progress *progress, uint64_t done) {
    static _Thread_local uint64_t unreported;
    if (!progress->is_wanted || (unreported += done) < MIN_REPORTED)
        return;
    done = unreported + atomic_fetch_add(&progress->done, unreported);
    unreported = 0;
    if (atomic_flag_test_and_set(&progress->drawing))
        return;
    double now = seconds_now();
    if (now >= progress->due_at) {
        fprintf(stderr, CLEAR_LINE "racetape: %s, %.0f%%", progress->activity,
                done < progress->total ? 100.0 * (double)done / (double)progress->total : 100.0);
        progress->due_at = now + INTERVAL_SECONDS;
        progress->shown = true;
    }
    atomic_flag_clear(&progress->drawing);
}

void progress_end(struct progress *progress) {
    if (progress->shown)
        fputs(CLEAR_LINE, stderr);
}
