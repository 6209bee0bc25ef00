/* The name of the test that the process runs. It is kept in this library because a test can begin
 * before CUDA has loaded the recorder. */
#include "recorder/host/preload/preload.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Another thread may be reading a name, so none is freed. The list keeps leak checkers quiet. */
struct test {
    struct test *earlier;
    char name[];
};

static struct test *_Atomic current;

void racetape_set_test(const char *name) {
    size_t length = name ? strlen(name) : 0;
    struct test *test = calloc(1, sizeof *test + length + 1);
    if (test)
        memcpy(test->name, name ? name : "", length);
    struct test *earlier = current;
    while (test &&
           (test->earlier = earlier, !atomic_compare_exchange_weak(&current, &earlier, test)))
        continue;
}

const char *racetape_current_test(void) {
    const struct test *test = current;
    return test && *test->name ? test->name : NULL;
}

__attribute__((constructor)) static void take_test_from_environment(void) {
    const char *name = getenv("RACETAPE_CURRENT_TEST");
    if (name)
        racetape_set_test(name);
}
