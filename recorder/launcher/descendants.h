/* The processes that the program starts. They share the launcher's process group, so that they can
 * read the terminal, and may leave it. So they are found through /proc.
 *
 * One that has lost the recorder's variables leaves no sign in the trace. But the driver starts a
 * thread of its own in each process that initialises CUDA, and names it. That thread runs for much
 * longer than WATCH_SECONDS before any kernel can, and even another user's name can be read. */
#ifndef RACETAPE_LAUNCHER_DESCENDANTS_H
#define RACETAPE_LAUNCHER_DESCENDANTS_H

#include "support/vector.h"

#include <stdbool.h>
#include <sys/types.h>

#define WATCH_SECONDS 0.02

enum {
    PROCESS_NAME_BYTES = 16,
};

struct descendant {
    pid_t pid; /* In the innermost namespace, as it knows itself. 0 for none. */
    char name[PROCESS_NAME_BYTES];
};

struct descendants {
    VECTOR(struct descendant) list;
};

/* Before the program starts. From then on its orphans become the launcher's children. */
void adopt_descendants(void);

/* All that have ended, but for this one, which may be 0. False if the launcher has no child left.
 */
bool reap_descendants(pid_t program);

/* Returns how many are alive. Signal 0 only counts. */
unsigned signal_descendants(int signal);

/* One that is alive and might still use CUDA, or start a process that does. */
struct descendant find_running_descendant(void);

/* Call it every WATCH_SECONDS. It adds those that have initialised CUDA since the last call. */
void watch_descendants(struct descendants *cuda_users);

#endif
