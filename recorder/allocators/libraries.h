/* Reads and changes the tables of the program's loaded libraries. Unlike dlopen and dlsym, this
 * never waits for a thread that is running a library's constructors, which may wait for the driver.
 */
#ifndef RACETAPE_ALLOCATORS_LIBRARIES_H
#define RACETAPE_ALLOCATORS_LIBRARIES_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct library {
    uintptr_t base;
    const ElfW(Phdr) * segments; /* NULL if there is no such library. */
    size_t segment_count;
};

/* A search for the first whose path fits the pattern, repeated only if libraries have changed. */
struct library_search {
    const char *pattern;
    unsigned long long changes;
    struct library found;
};

struct library find_library(struct library_search *search);
struct library library_at(const void *address);
bool library_holds(const struct library *library, uintptr_t address);

/* Then it is wholly loaded, with all that it needs. */
bool is_caller(const struct library *library);

/* Whether the outermost call to a `callee` on this thread's stack is from a `caller`. Both are
 * extended patterns for paths. */
bool has_called(const char *caller, const char *callee);

/* Both give NULL if it has none. */
void *exported_symbol(const struct library *library, const char *name);
void **import_slot(const struct library *library, const char *name);

/* The only word of its writable data that has this value, or NULL. */
void **only_word_with(const struct library *library, const void *value);

/* False unless the word is part of the library's data. */
bool replace_word(const struct library *library, void **word, void *value);

#endif
