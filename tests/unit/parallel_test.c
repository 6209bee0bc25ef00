/* The threads that share out tasks, and the time that they lose. */
#include "analyzer/base/delays.h"
#include "analyzer/base/parallel.h"
#include "tests/support/files.h"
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

static void time_is_lost_in_the_queue_and_asleep(void **state) {
    (void)state;
    static const struct {
        struct thread_times after;
        double lost;
    } cases[] = {
        {{1 + 2, 1}, 0},        /* One thread runs all the time, */
        {{1 + 32, 1}, 0},       /* or sixteen. */
        {{1 + 8, 1 + 24}, 1.5}, /* Each gets a quarter of a processor. */
        {{1 + 0.5, 1}, 1.5},    /* It mostly waits for the disk. */
        {{1, 1}, 2},
        {{0, 0}, 0}, /* The kernel does not tell. */
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_float_equal(lost_seconds((struct thread_times){1, 1}, cases[i].after, 2),
                           cases[i].lost, 0);
}

static void the_times_of_all_threads_add_up(void **directory) {
    assert_float_equal(read_thread_times(*directory).running, 0, 0);
    write_below(*directory, "task/7/schedstat", "1000000000 250000000 9\n");
    write_below(*directory, "task/8/schedstat", "2000000000 500000000 3\n");
    assert_float_equal(read_thread_times(*directory).running, 3, 1e-6);
    assert_float_equal(read_thread_times(*directory).queued, 0.75, 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kept_threads_run_each_task_once),
        cmocka_unit_test(time_is_lost_in_the_queue_and_asleep),
        TEST_IN_DIRECTORY(the_times_of_all_threads_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
