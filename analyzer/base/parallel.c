#include "analyzer/base/parallel.h"

#include "support/system.h"

#include <pthread.h>
#include <semaphore.h>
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

/* Helpers stay between jobs, of which each launch may bring several. */
static struct crew {
    pthread_t helpers[MAX_THREADS];
    unsigned count;
    sem_t calls, returns;
    struct job *job; /* Changes only while no call is out. NULL sends the helpers home. */
} crew;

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

static void *help(void *unused) {
    for (await(&crew.calls); crew.job; await(&crew.calls)) {
        work(crew.job);
        sem_post(&crew.returns);
    }
    return unused;
}

/* Returns how many it has called, which are fewer if threads cannot be had. */
static unsigned call_helpers(unsigned wanted, struct job *job) {
    if (wanted && !crew.count) {
        sem_init(&crew.calls, 0, 0);
        sem_init(&crew.returns, 0, 0);
    }
    while (crew.count < wanted && pthread_create(&crew.helpers[crew.count], NULL, help, NULL) == 0)
        crew.count++;
    unsigned called = wanted < crew.count ? wanted : crew.count;
    crew.job = job;
    for (unsigned i = 0; i < called; i++)
        sem_post(&crew.calls);
    return called;
}

void run_parallel(unsigned threads, size_t count, parallel_task *task, void *context) {
    if (!count)
        return;
    struct job job = {task, context, count, count / threads / TURNS_PER_THREAD + 1, 0, 0};
    unsigned called = call_helpers((count < threads ? (unsigned)count : threads) - 1, &job);
    work(&job);
    for (; called > 0; called--)
        if (sem_trywait(&crew.calls) != 0) /* A call that nobody has taken yet needs no answer. */
            await(&crew.returns);
    crew.job = NULL;
}

void dismiss_helpers(void) {
    call_helpers(crew.count, NULL);
    while (crew.count > 0)
        pthread_join(crew.helpers[--crew.count], NULL);
}
