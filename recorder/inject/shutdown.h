/* Closes the trace when the program exits, or dies of a signal that it does not handle: a racy
 * program often ends in a failed assertion, just after the kernel that matters. It also does so
 * when the launcher tells of a timeout, or of an interrupt while a kernel hangs. */
#ifndef RACETAPE_INJECT_SHUTDOWN_H
#define RACETAPE_INJECT_SHUTDOWN_H

#include <stdbool.h>

void shutdown_arm(void);

/* True from when closing begins. */
bool has_shut_down(void);

/* Returns once the trace is closed, by this thread or another. */
void shut_down(void);

#endif
