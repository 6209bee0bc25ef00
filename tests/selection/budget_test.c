/* From a profile to the trace's records, and to the choices of a recorded process. */
#include "racetape/reader.h"
#include "recorder/config/budget/budget.h"
#include "recorder/config/budget/profile.h"
#include "recorder/config/settings.h"
#include "tests/support/unit.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    THREADS = 4,
    SHAPES = 300,
};

static const uint64_t block[3] = {256, 1, 1};

static void save_profile(const char *path) {
    struct profile profile = {.processes = 1};
    struct profiled_kernel *kernel = kernel_named(&profile, "_Z3hotPf");
    for (uint64_t blocks = 1; blocks <= 2; blocks++) {
        struct shape *shape = shape_of(kernel, (uint64_t[]){blocks, 1, 1, 256, 1, 1});
        shape->launches = 500;
        shape->nanoseconds = 2000000;
    }
    struct source_line *line = line_at(kernel, "/src/50% hot.cu", 7);
    line->samples = 90;
    line->at_memory = 60;
    line->at_barriers = 10;
    char draft[PATH_MAX + sizeof "~"];
    snprintf(draft, sizeof draft, "%s~", path);
    assert_true(profile_save(&profile, draft, path));
    profile_release(&profile);
}

static void hand_over(const char *directory, const char *permille) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.profile", directory);
    save_profile(path);
    struct profile profile = {0};
    assert_true(profile_load(&profile, path));
    setenv(PROFILE_VARIABLE, path, 1);
    setenv(BUDGET_VARIABLE, permille, 1);
    struct rt_writer *writer = NULL;
    assert_int_equal(rt_writer_open(directory, RT_RUN_PART, 1, &writer), RT_OK);
    assert_true(write_profile_records(&profile, directory, writer));
    assert_int_equal(rt_writer_close(writer), RT_OK);
    profile_release(&profile);
}

static void timings_and_samples_reach_the_trace(void **state) {
    struct rt_trace *trace = NULL;
    struct rt_record record;
    uint8_t content[256];
    hand_over(*state, "0");
    assert_int_equal(rt_trace_open(*state, &trace), RT_OK);
    const struct rt_chunk *chunk = trace->parts->chunks;
    assert_true(chunk->size <= sizeof content);
    assert_int_equal(rt_read_chunk(trace, trace->parts, chunk, content), RT_OK);
    struct rt_cursor cursor = {content, content + chunk->size};
    assert_true(rt_next_record(&cursor, &record) == RT_OK && record.kind == RT_RECORD_TIMING);
    assert_string_equal(record.timing.kernel, "_Z3hotPf");
    assert_true(record.timing.launches == 1000 && record.timing.nanoseconds == 4000000);
    assert_true(rt_next_record(&cursor, &record) == RT_OK && record.kind == RT_RECORD_SAMPLES);
    assert_string_equal(record.samples.file, "/src/50% hot.cu");
    assert_true(record.samples.line == 7 && record.samples.all == 90);
    assert_true(record.samples.at_memory == 60 && record.samples.at_barriers == 10);
    rt_trace_close(trace);
}

static void without_a_budget_nothing_is_left_out(void **state) {
    hand_over(*state, "0");
    assert_true(budget_start());
    assert_false(budget_is_active());
    for (unsigned i = 0; i < 3; i++)
        assert_true(
            budget_admits("_Z3hotPf", (uint64_t[]){1, 1, 1}, block, false, &(struct admission){0}));
}

static void *launch_all_shapes(void *admitted) {
    for (uint64_t round = 0; round < 3 * (uint64_t)SHAPES; round++) {
        uint64_t shape = round % SHAPES;
        ((unsigned *)admitted)[shape] +=
            budget_admits(shape % 2 ? "_Z3hotPf" : "unseen", (uint64_t[]){1 + shape / 2, 1, 1},
                          block, false, &(struct admission){0});
    }
    return NULL;
}

/* A budget of 1 leaves room for nothing else. */
static void each_kernel_and_shape_is_recorded_once(void **state) {
    static unsigned admitted[THREADS][SHAPES];
    pthread_t threads[THREADS];
    hand_over(*state, "1000");
    assert_true(budget_start() && budget_is_active());
    for (unsigned i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, launch_all_shapes, admitted[i]), 0);
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (unsigned shape = 0; shape < SHAPES; shape++) {
        unsigned times = 0;
        for (unsigned i = 0; i < THREADS; i++)
            times += admitted[i][shape];
        assert_int_equal(times, 1);
    }
}

static void missing_profile_is_refused(void **state) {
    (void)state;
    setenv(PROFILE_VARIABLE, "/nonexistent/run.prof", 1);
    setenv(BUDGET_VARIABLE, "3000", 1);
    assert_false(budget_start());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(timings_and_samples_reach_the_trace),
        TEST_IN_DIRECTORY(without_a_budget_nothing_is_left_out),
        TEST_IN_DIRECTORY(each_kernel_and_shape_is_recorded_once),
        cmocka_unit_test(missing_profile_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
