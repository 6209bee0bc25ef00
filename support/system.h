#ifndef RACETAPE_SUPPORT_SYSTEM_H
#define RACETAPE_SUPPORT_SYSTEM_H

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Of a clock that never jumps. */
double seconds_now(void);

void sleep_microseconds(uint32_t microseconds);

/* How many processors this process may use. */
unsigned usable_processors(void);

/* From now on, a write beyond `ulimit -f` fails as others do. Children are not affected. */
void survive_file_size_limit(void);

/* As pthread_create, with all signals blocked in the new thread. */
int start_thread_without_signals(pthread_t *thread, void *(*run)(void *), void *argument);

/* Sets the function pointer at `pointer`. `library` is what dlopen gave, so that after false,
 * dlerror names the missing library or the missing function. */
static inline bool find_function(void *library, const char *name, void *pointer) {
    void *function = library ? dlsym(library, name) : NULL;
    memcpy(pointer, &function, sizeof function);
    return function != NULL;
}

#endif
