/* Whichever call fails, the trace library returns its cause, gives back all that it held, and
 * leaves what can be read. */
#include "format/files.h"
#include "tests/faults/injector.h"
#include "tests/library/read_blocks.h"
#include "tests/storage/long_run.h"
#include "tests/support/unit.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LIMIT = 64 << 10,
    LAUNCHES = 32, /* A third more than the limit takes. */
    DEFAULT_TRIALS = 25,
    PATIENCE_SECONDS = 60,
};

struct scenario {
    void (*prepare)(const char *trace);
    enum rt_status (*act)(const char *trace); /* Under the fault. */
    void (*check)(const char *trace, bool has_succeeded);
    enum rt_status success;
};

static struct rt_size_limit limit;

static enum rt_status write_trace(const char *trace) {
    struct long_run run = {trace, "process", limit, LAUNCHES};
    write_long_run(&run);
    return run.status;
}

static void check_written(const char *path, bool has_succeeded) {
    struct rt_trace *trace = NULL;
    if (rt_trace_open(path, &trace) != RT_OK) {
        assert_false(has_succeeded);
        return;
    }
    const struct rt_part *part = trace->parts;
    struct kept_run kept = read_long_run(trace, part);
    assert_true(kept.is_readable && !part->missing_chunks);
    assert_true(!limit.bytes || part->stored_bytes <= limit.bytes);
    assert_true(part->closed || !has_succeeded);
    if (part->closed) {
        assert_int_equal(part->skipped_bytes, 0);
        assert_int_equal(kept.has_stopped, limit.bytes && !limit.keeps_last);
        assert_int_equal(kept.last_dropped > 0, limit.keeps_last);
        assert_true(kept.has_stopped || kept.last_whole == LAUNCHES);
    }
    rt_trace_close(trace);
}

static void make_trace(const char *trace) {
    assert_int_equal(write_trace(trace), RT_OK);
}

static enum rt_status read_trace(const char *path) {
    static uint8_t content[LIMIT];
    struct rt_trace *trace = NULL;
    enum rt_status status = rt_trace_open(path, &trace);
    if (status == RT_OK && (!trace->parts->closed || trace->parts->missing_chunks))
        status = RT_CORRUPT;
    for (size_t i = 0; status == RT_OK && i < trace->parts->chunk_count; i++)
        status = rt_read_chunk(trace, trace->parts, &trace->parts->chunks[i], content);
    rt_trace_close(trace);
    return status;
}

static char *sample;
static struct blocks_read wanted_blocks, found_blocks;

static enum rt_status decode_sample(const char *unused) {
    (void)unused;
    return read_blocks(sample, &found_blocks);
}

static void check_decoded(const char *unused, bool has_succeeded) {
    (void)unused;
    assert_true(!has_succeeded ||
                (found_blocks.blocks == wanted_blocks.blocks &&
                 found_blocks.checksum == wanted_blocks.checksum && !found_blocks.losses));
}

static void make_trace_with_private_entries(const char *trace) {
    make_trace(trace);
    static const char *const names[] = {RT_PRIVATE_PREFIX, RT_PRIVATE_PREFIX "/inner",
                                        "process/" RT_PRIVATE_PREFIX};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        char *path = rt_join_path(trace, names[i]);
        assert_int_equal(mkdir(path, 0777), 0);
        free(path);
    }
}

static void check_removed(const char *trace, bool has_succeeded) {
    assert_int_equal(access(trace, F_OK) != 0, has_succeeded);
}

/* Returns the number of calls of the fault's kind. */
static uint64_t try_once(const struct scenario *scenario, const char *trace, struct fault fault) {
    assert_int_equal(mkdir(trace, 0777), 0);
    if (scenario->prepare)
        scenario->prepare(trace);
    struct holdings before = current_holdings();
    alarm(PATIENCE_SECONDS);
    arm_fault(fault);
    enum rt_status status = scenario->act(trace);
    int error = errno;
    uint64_t calls = disarm_fault();
    struct holdings after = current_holdings();
    /* In the run that only counts, the C library fills its cache of threads' stacks. */
    if (fault.nth)
        assert_memory_equal(&before, &after, sizeof after);
    if (status != scenario->success) {
        assert_in_range(fault.nth, 1, calls);
        assert_int_equal(status, RT_SYSTEM);
        assert_true(error == error_of(fault.kind) ||
                    (fault.kind == FAULT_ALLOCATION && error == EAGAIN));
    }
    if (scenario->check)
        scenario->check(trace, status == scenario->success);
    assert_true(access(trace, F_OK) != 0 || rt_trace_remove(trace) == RT_OK);
    return calls;
}

static void sweep(const char *directory, struct scenario scenario) {
    static const char *const names[] = {"", "allocations", "writes", "removals"};
    const char *wanted = getenv("FAULT_TRIALS");
    uint64_t most_trials = wanted ? strtoull(wanted, NULL, 10) : DEFAULT_TRIALS;
    char *trace = rt_join_path(directory, "trace");
    for (enum fault_kind kind = FAULT_ALLOCATION; kind <= FAULT_REMOVAL; kind++) {
        uint64_t calls = try_once(&scenario, trace, (struct fault){kind});
        uint64_t stride = most_trials ? calls / most_trials + 1 : 1;
        assert_true(calls > 0 || kind != FAULT_ALLOCATION);
        for (int lasts = 0; lasts < 2; lasts++)
            for (uint64_t nth = 1;
                 try_once(&scenario, trace, (struct fault){kind, lasts, nth}) >= nth;)
                nth += stride;
        print_message("%" PRIu64 " %s, in steps of %" PRIu64 "\n", calls, names[kind], stride);
    }
    free(trace);
}

static void writing(void **directory) {
    limit = (struct rt_size_limit){0};
    sweep(*directory, (struct scenario){NULL, write_trace, check_written});
}

static void writing_up_to_a_limit(void **directory) {
    limit = (struct rt_size_limit){LIMIT};
    sweep(*directory, (struct scenario){NULL, write_trace, check_written, RT_FULL});
}

static void keeping_the_last(void **directory) {
    limit = (struct rt_size_limit){LIMIT, true};
    sweep(*directory, (struct scenario){NULL, write_trace, check_written});
}

static void reading(void **directory) {
    limit = (struct rt_size_limit){LIMIT, true};
    sweep(*directory, (struct scenario){make_trace, read_trace});
}

/* Tokens, logs with irregular addresses, and predicted blocks. */
static void decoding(void **directory) {
    static const char *const names[] = {"heap_reuse.tape", "uninit_shared_bins.inline.tape",
                                        "predicted.inline.tape"};
    const char *top = getenv("srcdir"); /* From make. */
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        assert_true(asprintf(&sample, "%s/tests/samples/%s", top ? top : "..", names[i]) > 0);
        assert_int_equal(read_blocks(sample, &wanted_blocks), RT_END);
        assert_true(wanted_blocks.blocks > 0);
        sweep(*directory, (struct scenario){NULL, decode_sample, check_decoded, RT_END});
        free(sample);
    }
}

static void removing(void **directory) {
    limit = (struct rt_size_limit){0};
    sweep(*directory,
          (struct scenario){make_trace_with_private_entries, rt_trace_remove, check_removed});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(writing),          TEST_IN_DIRECTORY(writing_up_to_a_limit),
        TEST_IN_DIRECTORY(keeping_the_last), TEST_IN_DIRECTORY(reading),
        TEST_IN_DIRECTORY(decoding),         TEST_IN_DIRECTORY(removing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
