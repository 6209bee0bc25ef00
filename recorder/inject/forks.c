#include "recorder/inject/forks.h"

#include <pthread.h>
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

void forks_watch(void) {
    pthread_atfork(before_fork, after_fork, in_child);
}
