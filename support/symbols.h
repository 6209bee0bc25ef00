/* Functions of libraries that are opened at run time. */
#ifndef RACETAPE_SUPPORT_SYMBOLS_H
#define RACETAPE_SUPPORT_SYMBOLS_H

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

/* Sets the function pointer at `pointer`. `library` is what dlopen gave, so that after false,
 * dlerror names the missing library or the missing function. */
static inline bool find_function(void *library, const char *name, void *pointer) {
    void *function = library ? dlsym(library, name) : NULL;
    memcpy(pointer, &function, sizeof function);
    return function != NULL;
}

#endif
