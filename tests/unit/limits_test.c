/* Simulated traces of a few hundred bytes that stand for a huge run, too long to decode. */
#include "analyzer/model/limits.h"

#include "analyzer/model/gaps.h"
#include "format/decode/launches.h"
#include "tests/support/simulated_trace.h"
#include "tests/support/unit.h"

#include <string.h>

enum {
    STEPS = 256,
    MOST_ROUNDS = (1 << 27) - 1,
    MOST_ENTRIES = 64,
};

struct launch_size {
    uint32_t blocks, entries, rounds; /* Each warp has those entries of one loop. */
};

static void write_loop(struct rt_writer *writer, uint32_t blocks) {
    struct rt_frame frame = {1, 0, "simulated", "loop.cu", 1};
    struct rt_site site = {1, 0, RT_OP_BARRIER, .frame = 1};
    struct rt_step step = {1, 0, 0, RT_EVENT_BARRIER, RT_STEP_REPEATS};
    struct rt_kernel kernel = {1, "simulated", RT_ENGINE_INLINE, .steps = STEPS};
    struct rt_launch launch = {1, 1, .grid = {blocks, 1, 1}, .block = {RT_WARP_LANES, 1, 1}};
    write_simulated_record(writer, (struct rt_record){RT_RECORD_FRAME, .frame = frame});
    write_simulated_record(writer, (struct rt_record){RT_RECORD_SITE, .site = site});
    for (int i = 0; i < STEPS; i++)
        write_simulated_record(writer, (struct rt_record){RT_RECORD_STEP, .step = step});
    write_simulated_record(writer, (struct rt_record){RT_RECORD_KERNEL, .kernel = kernel});
    write_simulated_record(writer, (struct rt_record){RT_RECORD_LAUNCH, .launch = launch});
}

static void write_packet(struct rt_writer *writer, uint64_t *words, uint32_t count, uint32_t kind,
                         uint32_t block, uint32_t sequence) {
    words[0] = rt_pack(1, RT_PACKET_LAUNCH) | rt_pack(count, RT_PACKET_WORDS) |
               rt_pack(kind != RT_PACKET_REST, RT_PACKET_LAST) | rt_pack(kind, RT_PACKET_KIND);
    words[1] = rt_pack(block, RT_PACKET_BLOCK) | rt_pack(sequence, RT_PACKET_SEQUENCE);
    assert_int_equal(rt_write_packets(writer, words, count), RT_OK);
}

/* In a grid of more than one block, two are reference blocks and the others are predicted. */
static struct results *analyze_size(const char *directory, struct launch_size size,
                                    unsigned threads) {
    struct rt_writer *writer = begin_simulation(directory);
    write_loop(writer, size.blocks);
    uint64_t words[RT_LOG_HEADER_WORDS + 2 * MOST_ENTRIES] = {[2] = UINT32_MAX};
    uint32_t count = RT_LOG_HEADER_WORDS;
    for (uint32_t i = 0; i < size.entries; i++) {
        words[count++] = rt_pack(UINT32_MAX, RT_ENTRY_LANES) | rt_pack(2, RT_ENTRY_LENGTH);
        words[count++] = rt_pack(size.rounds, RT_PATH_ROUNDS);
    }
    if (size.blocks == 1) {
        write_packet(writer, words, count, RT_PACKET_LOG, 0, 0);
    } else {
        for (uint32_t i = 0; i < 2; i++)
            write_packet(writer, words, count, RT_PACKET_LESSON, rt_origin(size.blocks) + i, i);
        words[2] = (uint64_t)(size.blocks - 2) * RT_WARP_LANES;
        write_packet(writer, words, RT_LOG_HEADER_WORDS, RT_PACKET_REST, 0, 2);
    }
    return analyze_simulation(directory, writer, threads);
}

static void expect_gaps(const char *directory, struct launch_size size, uint32_t gaps) {
    for (unsigned threads = 1; threads <= 3; threads += 2) {
        struct results *results = analyze_size(directory, size, threads);
        const struct launch *launch = simulated_launch(results, 0);
        assert_int_equal(result_of(results, launch)->gaps, gaps);
        assert_int_equal(result_of(results, launch)->blocks_read, gaps ? 0 : size.blocks);
        assert_int_equal(result_of(results, launch)->warp_events > 0, !gaps);
        assert_int_equal(results->problems.texts.count, 0);
        end_simulation(results);
    }
}

static void modest_launches_are_checked(void **directory) {
    expect_gaps(*directory, (struct launch_size){1, 2, 3}, 0);
    expect_gaps(*directory, (struct launch_size){100, 2, 3}, 0);
}

static void a_warp_with_endless_loops_is_unchecked(void **directory) {
    expect_gaps(*directory, (struct launch_size){1, MOST_ENTRIES, MOST_ROUNDS}, GAP_TOO_LARGE);
}

static void a_huge_predicted_grid_is_unchecked(void **directory) {
    expect_gaps(*directory, (struct launch_size){UINT32_MAX, 0, 0}, GAP_TOO_LARGE);
}

static void long_loops_in_a_large_predicted_grid_are_unchecked(void **directory) {
    expect_gaps(*directory, (struct launch_size){1 << 20, 1, MOST_ROUNDS}, GAP_TOO_LARGE);
}

/* The exits are no steps, so only the running total shows it. */
static void a_launch_that_outgrows_its_estimate_is_unchecked(void **directory) {
    struct decoding_limits usual = decoding_limits;
    decoding_limits.warp_events = 1000;
    expect_gaps(*directory, (struct launch_size){5000, 0, 0}, GAP_TOO_LARGE);
    decoding_limits = usual;
}

static void expect_problem(const char *directory, struct rt_writer *writer, const char *phrase) {
    struct results *results = analyze_simulation(directory, writer, 1);
    assert_true(results->problems.texts.count > 0);
    assert_non_null(strstr(results->problems.texts.items[0], phrase));
    end_simulation(results);
}

static void expect_refused_copy(const char *directory, struct rt_transfer transfer,
                                const char *phrase) {
    struct rt_writer *writer = begin_simulation(directory);
    write_simulated_record(writer, (struct rt_record){RT_RECORD_TRANSFER, .transfer = transfer});
    expect_problem(directory, writer, phrase);
}

static void huge_copies_are_refused(void **directory) {
    struct rt_transfer copy = {
        .width = 1, .height = UINT64_C(1) << 40, .target = 8, .target_pitch = 2};
    expect_refused_copy(*directory, copy, "more rows than");
    copy.height = 1000;
    copy.target_pitch = UINT64_C(1) << 60;
    expect_refused_copy(*directory, copy, "beyond all addresses");
}

static void a_bottomless_stack_is_refused(void **directory) {
    struct rt_writer *writer = begin_simulation(*directory);
    for (uint64_t id = 1; id <= limits.frame_depth + 1; id++)
        write_simulated_record(writer, (struct rt_record){RT_RECORD_FRAME, .frame = {id, id - 1}});
    expect_problem(*directory, writer, "deeper than");
}

static void too_many_records_are_refused(void **directory) {
    uint64_t *const bounds[] = {&limits.record_chunk_bytes, &limits.record_bytes};
    for (size_t i = 0; i < 2; i++) {
        struct limits usual = limits;
        *bounds[i] = STEPS;
        struct rt_writer *writer = begin_simulation(*directory);
        write_loop(writer, 1);
        expect_problem(*directory, writer, "not read, since");
        limits = usual;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(modest_launches_are_checked),
        TEST_IN_DIRECTORY(a_warp_with_endless_loops_is_unchecked),
        TEST_IN_DIRECTORY(a_huge_predicted_grid_is_unchecked),
        TEST_IN_DIRECTORY(long_loops_in_a_large_predicted_grid_are_unchecked),
        TEST_IN_DIRECTORY(a_launch_that_outgrows_its_estimate_is_unchecked),
        TEST_IN_DIRECTORY(huge_copies_are_refused),
        TEST_IN_DIRECTORY(a_bottomless_stack_is_refused),
        TEST_IN_DIRECTORY(too_many_records_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
