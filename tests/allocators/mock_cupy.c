/* Stands in for the native part of CuPy's pool. As in code from Cython, a variable holds the
 * function that it has imported from another module. */
#include "tests/allocators/mock_runtime.h"

#include <stdint.h>

void import_question(int (*function)(int));
int ask(void);
uintptr_t allocate(size_t size);

static int (*question)(int);

void import_question(int (*function)(int)) {
    question = function;
}

int ask(void) {
    return question(0);
}

uintptr_t allocate(size_t size) {
    return (uintptr_t)mock_malloc(size);
}
