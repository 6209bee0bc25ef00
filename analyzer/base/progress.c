#include "analyzer/base/progress.h"

#include "analyzer/base/names.h"
#include "support/system.h"
#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FIRST_DELAY_SECONDS 0.5
#define INTERVAL_SECONDS 0.1
#define CLEAR_LINE "\r\033[K"

enum {
    MAX_NAME_CHARACTERS = 36, /* A line that wraps cannot be cleared. */
    MIN_REPORTED = 1 << 14,   /* Threads that reported every bit would contend for the counter. */
};

void progress_start(struct progress *progress) {
    *progress = (struct progress){
        .drawing = ATOMIC_FLAG_INIT,
        .is_wanted = isatty(STDERR_FILENO),
        .due_at = seconds_now() + FIRST_DELAY_SECONDS,
    };
}

static void draw_if_due(struct progress *progress, uint64_t done) {
    double now = seconds_now();
    if (!progress->is_wanted || now < progress->due_at)
        return;
    fprintf(stderr, CLEAR_LINE "racetape: %s", progress->activity);
    if (progress->total)
        fprintf(stderr, ", %.0f%%",
                done < progress->total ? 100.0 * (double)done / (double)progress->total : 100.0);
    if (progress->kernel) {
        char *name = plain_name(progress->kernel);
        fputs(", in ", stderr);
        print_text_start(stderr, name, MAX_NAME_CHARACTERS);
        free(name);
    }
    progress->due_at = now + INTERVAL_SECONDS;
    progress->shown = true;
}

void progress_begin_step(struct progress *progress, const char *activity, uint64_t total) {
    progress->activity = activity;
    progress->kernel = NULL;
    progress->total = total;
    progress->done = 0;
}

void progress_show_step(struct progress *progress, const char *activity) {
    progress_begin_step(progress, activity, 0);
    progress->due_at = progress->shown ? 0 : progress->due_at;
    draw_if_due(progress, 0);
}

void progress_show_kernel(struct progress *progress, const char *name) {
    progress->kernel = name;
    draw_if_due(progress, progress->done);
}

void progress_add(struct progress *progress, uint64_t done) {
    static _Thread_local uint64_t unreported;
    if (!progress->is_wanted || (unreported += done) < MIN_REPORTED)
        return;
    done = unreported + atomic_fetch_add(&progress->done, unreported);
    unreported = 0;
    if (atomic_flag_test_and_set(&progress->drawing))
        return;
    draw_if_due(progress, done);
    atomic_flag_clear(&progress->drawing);
}

void progress_end(struct progress *progress) {
    if (progress->shown)
        fputs(CLEAR_LINE, stderr);
}
