/* Finds what the recorder keeps about an object of the driver's. Each item starts with its handle.
 */
#ifndef RACETAPE_ENGINES_HANDLES_H
#define RACETAPE_ENGINES_HANDLES_H

#include <pthread.h>
#include <stdbool.h>

struct handles {
    pthread_mutex_t lock; /* Guards the tree, and not its items. */
    void *tree;
};

/* False if memory runs out. */
bool handles_add(struct handles *handles, void *item);

/* These return NULL where there is none. */
void *handles_find(struct handles *handles, const void *handle);
void *handles_take(struct handles *handles, const void *handle);

/* `visit` must not use the same handles. */
void handles_visit(struct handles *handles, void (*visit)(void *item, void *context),
                   void *context);

#endif
