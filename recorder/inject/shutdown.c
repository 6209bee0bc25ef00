#include "recorder/inject/shutdown.h"

#include "recorder/inject/contexts.h"
#include "recorder/inject/output.h"
#include "recorder/inject/stacks.h"
#include "recorder/inject/thread.h"
#include "support/system.h"

#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

/* The dying thread may hold a lock that closing needs. */
#define DYING_SECONDS 5.0

static pthread_once_t once = PTHREAD_ONCE_INIT;
static atomic_bool started, finished;
static sem_t dying;

static void close_all(void) {
    started = true;
    context_close(NULL);
    stacks_finish();
    output_close();
    finished = true;
}

bool has_shut_down(void) {
    return started;
}

static void at_exit(void) {
    if (!finished)
        pthread_once(&once, close_all);
}

/* A forked child has none of the recorder's threads, and must leave the trace alone. */
static void in_forked_child(void) {
    started = finished = true;
}

static void *close_when_dying(void *unused) {
    (void)unused;
    while (sem_wait(&dying) != 0)
        continue;
    contexts_abandon_kernels();
    pthread_once(&once, close_all);
    return NULL;
}

static void on_fatal_signal(int number) {
    if (!finished) {
        sem_post(&dying);
        for (double start = seconds_now(); !finished && seconds_now() - start < DYING_SECONDS;)
            sleep_microseconds(1000);
    }
    signal(number, SIG_DFL);
    raise(number);
}

void shutdown_arm(void) {
    static const int fatal[] = {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGINT, SIGTERM};
    pthread_atfork(NULL, NULL, in_forked_child);
    atexit(at_exit);
    pthread_t closer;
    if (sem_init(&dying, 0, 0) != 0 || !start_thread(&closer, close_when_dying, NULL))
        return;
    pthread_detach(closer);
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction present;
        if (sigaction(fatal[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(fatal[i], &(struct sigaction){.sa_handler = on_fatal_signal}, NULL);
    }
}
