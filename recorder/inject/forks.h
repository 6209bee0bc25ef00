/* A forked child has none of the recorder's threads, and perhaps their locks. So it leaves the
 * trace alone, and skips the exit handlers that it inherits, in which it would hang. */
#ifndef RACETAPE_INJECT_FORKS_H
#define RACETAPE_INJECT_FORKS_H

#include <stdbool.h>

void forks_watch(void);
bool is_forked_child(void);

#endif
