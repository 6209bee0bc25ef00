/* The threads that share out tasks. */
#include "analyzer/base/parallel.h"
#include "tests/support/unit.h"

#include <stdatomic.h>

enum {
    TASKS = 1000,
};

struct tally {
    unsigned threads;
    atomic_uint calls[TASKS], stray_workers;
};

static void count_call(void *context, unsigned worker, size_t index) {
    struct tally *tally = context;
    tally->calls[index]++;
    tally->stray_workers += worker >= tally->threads;
}

static void kept_helpers_run_each_task_once(void **state) {
    (void)state;
    seed_random(3);
    for (unsigned job = 0; job < 300; job++) {
        struct tally tally = {1 + random_below(8)};
        size_t count = random_below(one_in(2) ? 4 : TASKS);
        run_parallel(tally.threads, count, count_call, &tally);
        for (size_t i = 0; i < TASKS; i++)
            assert_int_equal(tally.calls[i], i < count);
        assert_int_equal(tally.stray_workers, 0);
        if (one_in(20))
            dismiss_helpers();
    }
    dismiss_helpers();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kept_helpers_run_each_task_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
