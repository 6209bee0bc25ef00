/* A map with a lock, from the driver's handles to what the recorder keeps about their objects. */
#ifndef RACETAPE_ENGINES_HANDLES_H
#define RACETAPE_ENGINES_HANDLES_H

#include "support/map.h"

#include <pthread.h>

struct handles {
    pthread_mutex_t lock; /* Guards the map, and not its items. */
    struct map map;
};

/* False if memory runs out. */
bool handles_add(struct handles *handles, const void *handle, void *item);

/* These return NULL where there is none. */
void *handles_find(struct handles *handles, const void *handle);
void *handles_take(struct handles *handles, const void *handle);

/* `visit` must not use the same handles. */
void handles_visit(struct handles *handles, void (*visit)(void *item, void *context),
                   void *context);

#endif
