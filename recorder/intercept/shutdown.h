/* Closes the trace when the program exits, or dies of a signal that it does not handle: a racy
 * program often ends in a failed assertion, just after the kernel that matters. It also does so
 * when the launcher signals a timeout, or an interrupt while a kernel hangs. A signal handler
 * cannot take locks, so there a thread of the recorder, the watcher, does the closing.
 *
 * A forked child has none of the recorder's threads, and perhaps their locks. So it leaves the
 * trace alone, and skips the exit handlers that it inherits, in which it would hang. */
#ifndef RACETAPE_INTERCEPT_SHUTDOWN_H
#define RACETAPE_INTERCEPT_SHUTDOWN_H

#include <stdbool.h>

void shutdown_arm(void);
bool is_forked_child(void);

/* True from when closing begins. */
bool has_shut_down(void);

/* Returns once the trace is closed, by this thread or another. */
void shut_down(void);

#endif
