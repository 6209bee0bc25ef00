#ifndef RACETAPE_BASE_PARALLEL_H
#define RACETAPE_BASE_PARALLEL_H

#include <stddef.h>

enum {
    MAX_THREADS = 256,
};

unsigned default_threads(void);

/* `worker` is below the number of threads, and no two calls with the same one overlap. */
typedef void parallel_task(void *context, unsigned worker, size_t index);

/* Calls `task` for each index below `count`, and returns when all calls have. */
void run_parallel(unsigned threads, size_t count, parallel_task *task, void *context);

#endif
