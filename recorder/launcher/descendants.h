/* The program and all that it has started. They share the launcher's process group, so that they
 * can read the terminal, and may leave it, so they are found through /proc. */
#ifndef RACETAPE_LAUNCHER_DESCENDANTS_H
#define RACETAPE_LAUNCHER_DESCENDANTS_H

#include <sys/types.h>

/* Before the program starts. From then on its orphans become the launcher's children. */
void descendants_adopt(void);

/* Collects those of them that have ended. */
void descendants_reap(pid_t program);

/* Returns how many are alive. Signal 0 only counts. */
unsigned descendants_signal(int signal);

#endif
