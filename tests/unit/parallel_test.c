/* The threads that share out tasks. */
#include "analyzer/base/parallel.h"
#include "tests/support/unit.h"

#include <stdatomic.h>

enum {
    TASKS = 1000,
};

struct counts {
    unsigned threads;
    atomic_uint calls[TASKS], stray_workers;
};

static void count_call(void *context, unsigned worker, size_t index) {
    struct counts *counts = context;
    counts->calls[index]++;
    counts->stray_workers += worker >= counts->threads;
}

static void kept_threads_run_each_task_once(void **state) {
    (void)state;
    seed_random(3);
    for (unsigned job = 0; job < 300; job++) {
        struct counts counts = {1 + random_below(8)};
        size_t count = random_below(one_in(2) ? 4 : TASKS);
        run_parallel(counts.threads, count, count_call, &counts);
        for (size_t i = 0; i < TASKS; i++)
            assert_int_equal(counts.calls[i], i < count);
        assert_int_equal(counts.stray_workers, 0);
        if (one_in(20))
            end_pool_threads();
    }
    end_pool_threads();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kept_threads_run_each_task_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
