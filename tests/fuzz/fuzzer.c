#include "tests/fuzz/fuzzer.h"

#include "support/paths.h"

#include <string.h>
#include <unistd.h>

static char *scratch;

char *copy_of(const void *data, size_t size) {
    char *copy = calloc(size + 1, 1);
    REQUIRE(copy);
    return memcpy(copy, data, size);
}

static void remove_scratch(void) {
    remove_tree(scratch);
}

void enter_scratch_directory(void) {
    static char name[] = "fuzzer-XXXXXX";
    if (scratch)
        return;
    REQUIRE(mkdtemp(name) && (scratch = realpath(name, NULL)) && chdir(scratch) == 0);
    atexit(remove_scratch);
}

size_t random_below(unsigned *seed, size_t end) {
    return end ? (size_t)rand_r(seed) % end : 0;
}
