/* Runs another program, and passes signals on to it. */
#ifndef RACETAPE_SUPPORT_CHILD_H
#define RACETAPE_SUPPORT_CHILD_H

#include <signal.h>
#include <stdbool.h>

struct child {
    pid_t pid;
    bool has_ended;
    int status; /* Its wait status, once it has ended. */
    sigset_t watched, mask_before;
};

/* Runs a program from PATH to its end and stores its wait status. Returns 0, or the errno value
 * for which it could not start. Meanwhile Ctrl-C reaches only the child, and requests to terminate
 * are passed on to it. */
int run_child(char *const argv[], int *status);

/* The same in steps. child_release is due unless child_start failed. */
int child_start(struct child *child, char *const argv[]);
void child_release(struct child *child);

/* Waits that long at most, and returns the signal that came, or 0. */
int child_await(struct child *child, double seconds);

#endif
