#include "analyzer/base/delays.h"

#include "analyzer/base/memory.h"

#include <glob.h>
#include <stdio.h>

#define NANOSECOND 1e-9

enum {
    LINE_BYTES = 64,
};

struct thread_times read_thread_times(const char *process) {
    struct thread_times sum = {0};
    char *pattern = format_text("%s/task/*/schedstat", process);
    glob_t threads = {0};
    glob(pattern, GLOB_NOSORT, NULL, &threads);
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        FILE *file = fopen(threads.gl_pathv[i], "re");
        char line[LINE_BYTES];
        char *rest = file ? fgets(line, sizeof line, file) : NULL;
        if (rest) {
            sum.running += NANOSECOND * (double)strtoull(rest, &rest, 10);
            sum.queued += NANOSECOND * (double)strtoull(rest, NULL, 10);
        }
        if (file)
            fclose(file);
    }
    globfree(&threads);
    free(pattern);
    return sum;
}

double lost_seconds(struct thread_times before, struct thread_times after, double seconds) {
    double running = after.running - before.running;
    double queued = after.queued - before.queued;
    if (after.running <= 0)
        return 0;
    if (running <= 0)
        return seconds;
    double used = queued > 0 ? seconds * running / (running + queued) : seconds;
    return seconds - (used < running ? used : running);
}
