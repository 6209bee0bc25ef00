#ifndef RACETAPE_SUPPORT_SYSTEM_H
#define RACETAPE_SUPPORT_SYSTEM_H

#include <pthread.h>
#include <stdint.h>

/* Of a clock that never jumps. */
double seconds_now(void);

void sleep_microseconds(uint32_t microseconds);

/* How many processors this process may use. */
unsigned usable_processors(void);

/* As pthread_create, for a thread in which all signals are blocked. */
int start_deaf_thread(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
