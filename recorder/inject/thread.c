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

struct timespec deadline_in(double seconds) {
    const long billion = 1000000000;
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    long nanoseconds = time.tv_nsec + (long)(seconds * (double)billion);
    return (struct timespec){time.tv_sec + nanoseconds / billion, nanoseconds % billion};
}
