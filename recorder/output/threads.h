/* The recorder's state for each thread of the process, and its own threads. */
#ifndef RACETAPE_OUTPUT_THREADS_H
#define RACETAPE_OUTPUT_THREADS_H

#include <pthread.h>
#include <stdbool.h>

/* What every callback needs, in one variable, since finding each takes a call. */
struct thread_state {
    bool is_in_recorder;  /* Its calls are not the program's, and their callbacks are ignored. */
    bool call_had_effect; /* So its outermost API call may have things to end. */
    unsigned call_depth;
};

extern _Thread_local struct thread_state this_thread;

/* Starts a thread that takes none of the program's signals, and reports a failure. */
bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* Whether this is a thread on which PyTorch runs backward passes, for another that waits. */
bool is_autograd_thread(void);

/* For the timed waits of pthreads. */
struct timespec deadline_in(double seconds);

#endif
