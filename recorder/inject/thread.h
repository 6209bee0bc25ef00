#ifndef RACETAPE_INJECT_THREAD_H
#define RACETAPE_INJECT_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* This thread's calls are not the program's, and their callbacks are ignored. */
extern _Thread_local bool is_in_recorder;

/* Starts a thread that takes none of the program's signals, and reports a failure. */
bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* For the timed waits of pthreads. */
struct timespec deadline_in(double seconds);

#endif
