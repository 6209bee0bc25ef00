/* Blocks and launches that repeat share a verdict, and those that nearly do must not. */
#include "analyzer/summary/event_digests.h"
#include "tests/support/small_launch.h"
#include "tests/support/unit.h"

#define ALL_LANES UINT32_MAX
#define WORD UINT64_C(4)
#define ROW (RT_WARP_LANES * WORD)
#define AREA (4 * ROW) /* What a block uses of either space. */

enum {
    ODD_BLOCK = PROGRAM_BLOCKS - 1,
};

/* Each changes one thing in the events of a clean block, and makes it racy. */
enum flaw {
    NO_FLAW,
    OTHER_ADDRESS,
    OTHER_BYTES,
    OTHER_LANES,
    OTHER_LANE_STRIDE,
    OTHER_PATTERN,
    OTHER_COUNT,
    OTHER_STRIDE,
    OTHER_SITE,
    LATE_BARRIER,
    OTHER_BARRIER,
    FLAW_COUNT,
};

struct space {
    enum site_name load, store;
    uint64_t base, block_stride;
};

static const struct space shared = {SHARED_LOAD, SHARED_STORE, 0, 0};
static const struct space global = {LOAD, STORE, CELL, AREA};

/* These keep just below `limit`, unless they are flawed. */
static void add_near_misses(uint32_t warp, enum site_name site, uint64_t limit, enum flaw flaw) {
    access_row(warp, site, limit - ROW + (flaw == OTHER_ADDRESS), WORD);
    access_row(warp, site, limit - 1, 0)->byte_mask = flaw == OTHER_BYTES ? 3 : 1;
    access_row(warp, site, limit - 2 * WORD, WORD)->lanes = flaw == OTHER_LANES ? 7 : 3;
    access_row(warp, site, limit - ROW, flaw == OTHER_LANE_STRIDE ? 2 * WORD : 2);
    access_row(warp, site, limit - ROW, WORD)->addresses[9] =
        flaw == OTHER_PATTERN ? limit : limit - WORD;
    for (uint64_t i = 0; i < (flaw == OTHER_COUNT ? 5 : 4); i++)
        make_access(warp, 1, site, limit - 4 * WORD + i * WORD * (flaw == OTHER_STRIDE ? 2 : 1));
}

static void barrier_at(uint32_t warp, uint32_t argument) {
    event(warp, (struct warp_event){RT_EVENT_BARRIER, BARRIER, ALL_LANES, argument});
}

/* The second warp writes a row beside what the first reads, and hands it over at a barrier. */
static void add_block(uint32_t block, struct space space, enum flaw flaw) {
    uint32_t first = block * PROGRAM_WARPS;
    uint64_t base = space.base + block * space.block_stride;
    uint32_t barrier = flaw == OTHER_BARRIER ? (uint32_t)rt_pack(32, RT_BARRIER_THREADS) : 0;
    add_near_misses(first, space.load, base + 2 * ROW, flaw);
    access_row(first, flaw == OTHER_SITE ? space.store : space.load, base, WORD);
    access_row(first + 1, space.load, base, WORD);
    access_row(first + 1, space.store, base + 2 * ROW, WORD);
    barrier_at(first + 1, barrier);
    if (flaw != LATE_BARRIER)
        barrier_at(first, barrier);
    access_row(first, space.load, base + 2 * ROW, WORD);
    if (flaw == LATE_BARRIER)
        barrier_at(first, barrier);
}

static void add_blocks(struct space space, enum flaw flaw_of_odd_block) {
    begin(PROGRAM_BLOCKS, 2 * RT_WARP_LANES);
    for (uint32_t block = 0; block < PROGRAM_BLOCKS; block++)
        add_block(block, space, block == ODD_BLOCK ? flaw_of_odd_block : NO_FLAW);
}

static struct simulation {
    struct rt_writer *writer;
    uint32_t launches;
} simulation;

static void start(void **directory) {
    simulation = (struct simulation){begin_simulation(*directory)};
}

/* All launches are of one kernel. */
static void launch_program(const struct program *program) {
    uint32_t id = ++simulation.launches;
    struct rt_launch launch = {id, 1, .grid = {program->blocks, 1, 1},
                               .block = {program->threads, 1, 1},
                               .cluster = {program->cluster, 1, 1}};
    if (id == 1)
        write_simulated_kernel(simulation.writer, program, launch);
    else
        write_simulated_record(simulation.writer,
                               (struct rt_record){RT_RECORD_LAUNCH, .launch = launch});
    write_simulated_events(simulation.writer, program, id, 0);
    assert_int_equal(rt_writer_flush(simulation.writer), RT_OK); /* A chunk that may be skipped. */
}

static void launch(void) {
    exit_all_warps();
    launch_program(&small_program);
}

struct expectation {
    enum hazard_class class_id;
    uint64_t occurrences; /* Of the only finding; 0 if there is none. */
    uint32_t launch, block;
    uint32_t duplicates; /* The launches that were not checked themselves. */
};

static void expect(void **directory, struct expectation expected) {
    struct results *results = analyze_simulation(*directory, simulation.writer, 1);
    const struct process *process = results->recording->processes.items[0];
    uint32_t duplicates = 0;
    FOR_EACH (each, process->launches) {
        assert_int_equal(result_of(results, each)->gaps, 0);
        assert_int_equal(result_of(results, each)->blocks_checked,
                         result_of(results, each)->reuses_check ? 0 : each->layout->blocks);
        duplicates += result_of(results, each)->reuses_check;
    }
    assert_int_equal(duplicates, expected.duplicates);
    const struct findings *findings = &results->processes[0].kernels[0];
    assert_int_equal(findings->list.count, expected.occurrences != 0);
    FOR_EACH (finding, findings->list) {
        assert_int_equal(finding->key.class_id, expected.class_id);
        assert_int_equal(finding->occurrences, expected.occurrences);
        assert_int_equal(best_witness(finding)->launch->ordinal, expected.launch);
        assert_int_equal(best_witness(finding)->sides[0].block, expected.block);
    }
    end_simulation(results);
}

static void a_block_that_differs_in_one_thing_gets_its_own_verdict(void **directory) {
    for (enum flaw flaw = NO_FLAW; flaw < FLAW_COUNT; flaw++) {
        start(directory);
        add_blocks(shared, flaw);
        launch();
        expect(directory, (struct expectation){CLASS_RACE, flaw != NO_FLAW, 1, ODD_BLOCK});
    }
}

static void equivalent_blocks_still_race_in_global_memory(void **directory) {
    for (enum flaw flaw = OTHER_ADDRESS; flaw <= LATE_BARRIER; flaw++) {
        start(directory);
        add_blocks(global, flaw);
        launch();
        expect(directory, (struct expectation){CLASS_RACE, 1, 1, ODD_BLOCK});
    }
}

static void each_racy_equivalent_block_counts(void **directory) {
    start(directory);
    begin(PROGRAM_BLOCKS, 2 * RT_WARP_LANES);
    for (uint32_t block = 0; block < PROGRAM_BLOCKS; block++)
        add_block(block, shared, LATE_BARRIER);
    launch();
    expect(directory, (struct expectation){CLASS_RACE, PROGRAM_BLOCKS, 1, 0});
}

/* Only the first block tells how much there is. */
static void equivalent_blocks_with_less_shared_memory_overrun_it(void **directory) {
    start(directory);
    for (uint32_t bytes = 2 * WORD; bytes > 0; bytes -= (uint32_t)WORD) {
        begin(2, RT_WARP_LANES);
        event(0, (struct warp_event){RT_EVENT_DYNAMIC_SHARED, 0, ALL_LANES, bytes});
        make_access(PROGRAM_WARPS, 1, SHARED_STORE, WORD);
        launch();
    }
    expect(directory, (struct expectation){CLASS_BOUNDS, 1, 2, 1});
}

static void a_launch_that_differs_in_one_thing_gets_its_own_verdict(void **directory) {
    for (unsigned i = 2; i < 2 * FLAW_COUNT; i++) {
        start(directory);
        for (unsigned id = 1; id <= 5; id++) {
            add_blocks(i % 2 ? shared : global, id == 3 || id == 5 ? i / 2 : NO_FLAW);
            launch();
        }
        expect(directory, (struct expectation){CLASS_RACE, 2, 3, ODD_BLOCK, .duplicates = 3});
    }
}

static void duplicates_count_their_races_between_blocks(void **directory) {
    start(directory);
    for (unsigned id = 1; id <= 3; id++) {
        begin(2, RT_WARP_LANES);
        make_access(0, 1, STORE, CELL);
        make_access(PROGRAM_WARPS, 1, LOAD, CELL);
        launch();
    }
    expect(directory, (struct expectation){CLASS_RACE, 3, 1, 1, .duplicates = 2});
}

/* With a flag, such a race is only a candidate after the second pass. */
static void duplicates_are_all_rechecked(void **directory) {
    start(directory);
    for (unsigned id = 1; id <= 3; id++) {
        begin(2, RT_WARP_LANES);
        make_access(0, 1, STORE, CELL);
        event(0, (struct warp_event){RT_EVENT_PUBLISH, 0, 1, 0, {1}});
        make_access(0, 1, FLAG_STORE, CELL + ROW);
        make_access(PROGRAM_WARPS, 1, LOAD, CELL);
        launch();
    }
    expect(directory, (struct expectation){CLASS_RACE, 3, 1, 1, .duplicates = 2});
}

static void allocate(uint64_t size, uint64_t flags) {
    write_simulated_record(
        simulation.writer,
        (struct rt_record){RT_RECORD_ALLOCATION,
                           .allocation = {CELL, size, RT_MEMORY_DEVICE, 0, flags}});
}

static void access_twice_around_new_memory(void **directory, enum site_name site, uint64_t size) {
    start(directory);
    for (unsigned id = 1; id <= 2; id++) {
        allocate(id == 1 ? ROW : size, id == 1 ? 0 : RT_ALLOCATION_BLANK);
        begin(1, RT_WARP_LANES);
        make_access(0, 1, site, CELL + WORD);
        launch();
        write_simulated_record(simulation.writer,
                               (struct rt_record){RT_RECORD_FREE, .free = {CELL}});
    }
}

static void the_same_events_in_other_memory_get_their_own_verdict(void **directory) {
    access_twice_around_new_memory(directory, LOAD, ROW);
    expect(directory, (struct expectation){CLASS_UNINIT, 1, 2, 0});
    access_twice_around_new_memory(directory, LOAD, WORD);
    expect(directory, (struct expectation){CLASS_BOUNDS, 1, 2, 0});
    access_twice_around_new_memory(directory, STORE, WORD);
    expect(directory, (struct expectation){CLASS_BOUNDS, 1, 2, 0});
    access_twice_around_new_memory(directory, STORE, ROW);
    expect(directory, (struct expectation){.duplicates = 1});
}

/* In tokens, a run with another stride also begins elsewhere. In a log it need not. */
static void runs_from_one_address_differ_by_their_strides(void **state) {
    (void)state;
    static struct event_digester digester;
    struct digest digests[3];
    for (int32_t i = 0; i < 3; i++) {
        struct rt_event run = {.shape.lanes = 1, .stride = 4 << i % 2, .count = 2, .byte_mask = 1};
        digest_access(&digester, &run, 0);
        digest_end_of_warp(&digester, 0, true, &(struct digest){0}, &digests[i]);
    }
    assert_false(digests_are_equal(digests[0], digests[1]));
    assert_true(digests_are_equal(digests[0], digests[2]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(a_block_that_differs_in_one_thing_gets_its_own_verdict),
        TEST_IN_DIRECTORY(equivalent_blocks_still_race_in_global_memory),
        TEST_IN_DIRECTORY(each_racy_equivalent_block_counts),
        TEST_IN_DIRECTORY(equivalent_blocks_with_less_shared_memory_overrun_it),
        TEST_IN_DIRECTORY(a_launch_that_differs_in_one_thing_gets_its_own_verdict),
        TEST_IN_DIRECTORY(duplicates_count_their_races_between_blocks),
        TEST_IN_DIRECTORY(duplicates_are_all_rechecked),
        TEST_IN_DIRECTORY(the_same_events_in_other_memory_get_their_own_verdict),
        cmocka_unit_test(runs_from_one_address_differ_by_their_strides),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
