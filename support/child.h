#ifndef RACETAPE_SUPPORT_CHILD_H
#define RACETAPE_SUPPORT_CHILD_H

/* Runs a program from PATH to its end and stores its wait status. Returns 0, or the errno value
 * for which it could not start. Meanwhile Ctrl-C reaches only the child, requests to terminate are
 * passed on to it, and `tick`, if not NULL, is called once a second. */
int run_child(char *const argv[], void (*tick)(void *), void *context, int *status);

#endif
