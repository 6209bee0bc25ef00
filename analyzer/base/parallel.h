/* A parallel loop on one pool of threads, which start when they are first needed. The calling
 * thread works too. Only one thread may use the pool, and a task may not start another loop. */
#ifndef RACETAPE_BASE_PARALLEL_H
#define RACETAPE_BASE_PARALLEL_H

#include <stddef.h>

enum {
    MAX_THREADS = 256,
};

unsigned default_threads(void);

/* `worker` is below the number of threads, and no two calls with the same one overlap. */
typedef void parallel_task(void *context, unsigned worker, size_t index);

/* Calls `task` for each index below `count`, and returns when all calls have. `threads` is from
 * 1 to MAX_THREADS. */
void run_parallel(unsigned threads, size_t count, parallel_task *task, void *context);

/* Ends the threads that run_parallel has kept. */
void end_pool_threads(void);

#endif
