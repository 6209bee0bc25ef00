#include "recorder/intercept/shutdown.h"

#include "recorder/host/watch.h"
#include "recorder/output/markers.h"
#include "recorder/output/output.h"
#include "recorder/output/stacks.h"
#include "recorder/output/threads.h"
#include "recorder/transport/contexts.h"
#include "support/system.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Held across a fork. on_exit takes a lock that exit needs, so a child must not be forked while
 * another thread is in before_fork. */
static pthread_mutex_t fork_lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_child;

bool is_forked_child(void) {
    return is_child;
}

static void leave_child(int status, void *unused) {
    (void)unused;
    if (is_child) {
        fflush(NULL);
        _exit(status);
    }
}

/* The last handler to be registered is the first to run. */
static void before_fork(void) {
    pthread_mutex_lock(&fork_lock);
    if (!is_child)
        on_exit(leave_child, NULL);
}

static void after_fork(void) {
    pthread_mutex_unlock(&fork_lock);
}

static void in_child(void) {
    is_child = true;
    after_fork();
}

/* The thread that got the signal may hold a lock that closing needs. */
#define CLOSING_SECONDS 10.0
#define POLL_SECONDS 0.2

/* A launch counts as hung once it has been the oldest for this long. */
#define HUNG_SECONDS 2.0

/* How long launches that keep ending may delay a timeout. */
#define ENDING_SECONDS 5.0

static pthread_once_t once = PTHREAD_ONCE_INIT;
static atomic_bool started, finished;
static atomic_int stall_cause; /* 0 if the program exits. */
static sem_t close_requested;
static double last_interrupt; /* Belongs to the watcher. */

static void await_launches(void) {
    double start = seconds_now();
    while (contexts_are_stalled(0) && !contexts_are_stalled(HUNG_SECONDS) &&
           seconds_now() - start < ENDING_SECONDS)
        sleep_microseconds(1000);
}

static void close_all(void) {
    enum rt_stall_cause cause = (enum rt_stall_cause)stall_cause;
    started = true;
    watch_stop();
    if (cause == RT_STALL_TIMEOUT)
        await_launches();
    if (cause) {
        contexts_dump_unfinished(cause);
        contexts_abandon_kernels();
    }
    context_close(NULL);
    stacks_finish();
    output_close();
    finished = true;
}

bool has_shut_down(void) {
    return started;
}

void shut_down(void) {
    pthread_once(&once, close_all);
}

/* For a thread that a signal has interrupted. */
static void let_watcher_close(void) {
    sem_post(&close_requested);
    for (double start = seconds_now(); !finished && seconds_now() - start < CLOSING_SECONDS;)
        sleep_microseconds(1000);
}

/* A thread that exits from within the recorder does so in a signal handler of the program's. */
static void at_exit(void) {
    if (is_forked_child())
        return;
    if (this_thread.is_in_recorder)
        let_watcher_close();
    else
        shut_down();
}

/* A program that handles the signal is left alone, unless a kernel keeps it from ever doing so. */
static bool is_interrupted_in_hang(double *watched_until) {
    double interrupt = marker_time(INTERRUPT_MARKER);
    if (interrupt > 0 && interrupt != last_interrupt) {
        last_interrupt = interrupt;
        *watched_until = seconds_now() + HUNG_SECONDS + 2 * POLL_SECONDS;
    }
    return seconds_now() < *watched_until && contexts_are_stalled(HUNG_SECONDS);
}

static enum rt_stall_cause await_end(bool *has_hung) {
    for (double watched_until = 0; !*has_hung;) {
        struct timespec deadline = deadline_in(POLL_SECONDS);
        if (sem_timedwait(&close_requested, &deadline) == 0 || started)
            break;
        if (marker_time(TIMEOUT_MARKER) > 0)
            return RT_STALL_TIMEOUT;
        *has_hung = is_interrupted_in_hang(&watched_until);
    }
    return RT_STALL_SIGNAL;
}

static void *watch(void *unused) {
    (void)unused;
    bool has_hung = false;
    enum rt_stall_cause cause = await_end(&has_hung);
    if (started)
        return NULL;
    if (has_hung)
        message("a kernel of process %d seems to hang: saving its events, and recording no more",
                (int)getpid());
    output_mark_saving(has_hung);
    output_cut_off(!has_hung);
    stall_cause = (int)cause;
    shut_down();
    output_mark_closed();
    return NULL;
}

static void on_fatal_signal(int number) {
    if (!is_forked_child())
        let_watcher_close();
    signal(number, SIG_DFL);
    raise(number);
}

void shutdown_arm(void) {
    static const int fatal[] = {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL,
                                SIGINT,  SIGTERM, SIGHUP, SIGQUIT};
    pthread_atfork(before_fork, after_fork, in_child);
    atexit(at_exit);
    last_interrupt = marker_time(INTERRUPT_MARKER);
    pthread_t watcher;
    if (sem_init(&close_requested, 0, 0) != 0 || !start_thread(&watcher, watch, NULL))
        return;
    pthread_detach(watcher);
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction present;
        if (sigaction(fatal[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(fatal[i], &(struct sigaction){.sa_handler = on_fatal_signal}, NULL);
    }
}
