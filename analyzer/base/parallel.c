#include "analyzer/base/parallel.h"

#include "support/system.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    TURNS_PER_THREAD = 64, /* Enough to balance the load, and few enough to share one counter. */
};

struct job {
    parallel_task *task;
    void *context;
    size_t count, step;
    atomic_size_t next_index;
    atomic_uint next_worker;
};

unsigned default_threads(void) {
    unsigned processors = usable_processors();
    return processors < MAX_THREADS ? processors : MAX_THREADS;
}

static void *work(void *argument) {
    struct job *job = argument;
    unsigned worker = job->next_worker++;
    for (size_t first; (first = atomic_fetch_add(&job->next_index, job->step)) < job->count;)
        for (size_t i = first; i < first + job->step && i < job->count; i++)
            job->task(job->context, worker, i);
    return NULL;
}

void run_parallel(unsigned threads, size_t count, parallel_task *task, void *context) {
    struct job job = {task, context, count, count / threads / TURNS_PER_THREAD + 1, 0, 0};
    pthread_t helpers[MAX_THREADS];
    unsigned started = 0;
    while (started + 1 < threads && started + 1 < count &&
           pthread_create(&helpers[started], NULL, work, &job) == 0)
        started++;
    work(&job);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}
