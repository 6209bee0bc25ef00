#include "recorder/inject/thread.h"

#include "recorder/inject/output.h"

#include <signal.h>
#include <string.h>

bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        recording_failed("cannot start a thread: %s", strerror(error));
    return !error;
}
