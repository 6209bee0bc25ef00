#ifndef RACETAPE_INJECT_THREAD_H
#define RACETAPE_INJECT_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread that takes none of the program's signals, and reports a failure. */
bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
