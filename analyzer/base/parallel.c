#include "analyzer/base/parallel.h"

#include "support/system.h"

#include <assert.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

enum {
    STEPS_PER_THREAD = 64, /* Enough to balance the load, and few enough to share one counter. */
};

struct job {
    parallel_task *task;
    void *context;
    size_t count, step;
    atomic_size_t next_index;
    atomic_uint next_worker;
};

/* The threads stay between jobs, since each launch may bring several jobs. */
static struct pool {
    pthread_t threads[MAX_THREADS];
    unsigned count;
    sem_t wakeups, completions;
    struct job *job; /* Changes only while all threads wait. NULL makes them exit. */
} pool;

unsigned default_threads(void) {
    unsigned processors = usable_processors();
    return processors < MAX_THREADS ? processors : MAX_THREADS;
}

static void work(struct job *job) {
    unsigned worker = job->next_worker++;
    for (size_t first; (first = atomic_fetch_add(&job->next_index, job->step)) < job->count;)
        for (size_t i = first; i < first + job->step && i < job->count; i++)
            job->task(job->context, worker, i);
}

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *run_pool_thread(void *unused) {
    for (await(&pool.wakeups); pool.job; await(&pool.wakeups)) {
        work(pool.job);
        sem_post(&pool.completions);
    }
    return unused;
}

/* Returns how many it has woken, which are fewer if threads cannot be created. */
static unsigned wake_threads(unsigned wanted, struct job *job) {
    if (wanted && !pool.count) {
        sem_init(&pool.wakeups, 0, 0);
        sem_init(&pool.completions, 0, 0);
    }
    while (pool.count < wanted &&
           pthread_create(&pool.threads[pool.count], NULL, run_pool_thread, NULL) == 0)
        pool.count++;
    unsigned woken = wanted < pool.count ? wanted : pool.count;
    pool.job = job;
    for (unsigned i = 0; i < woken; i++)
        sem_post(&pool.wakeups);
    return woken;
}

void run_parallel(unsigned threads, size_t count, parallel_task *task, void *context) {
    assert(threads >= 1 && threads <= MAX_THREADS && !pool.job);
    if (!count)
        return;
    struct job job = {task, context, count, count / threads / STEPS_PER_THREAD + 1, 0, 0};
    unsigned woken = wake_threads((count < threads ? (unsigned)count : threads) - 1, &job);
    work(&job);
    for (; woken > 0; woken--)
        if (sem_trywait(&pool.wakeups) != 0) /* It takes back a wakeup that no thread has. */
            await(&pool.completions);
    pool.job = NULL;
}

void end_pool_threads(void) {
    assert(!pool.job);
    wake_threads(pool.count, NULL);
    while (pool.count > 0)
        pthread_join(pool.threads[--pool.count], NULL);
}
