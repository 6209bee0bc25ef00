/* The device code that drops redundant accesses. What it keeps must give the verdict of all. */
#include "analyzer/base/memory.h"
#include "recorder/abi/seen_table.h"
#include "tests/support/simulated_runtime.h"
#include "tests/support/small_launch.h"
#include "tests/support/unit.h"

enum {
    WORDS = 40,
    BLOCK_WARPS = 2,
    ROUNDS = 24,
};

static struct logging_warp warp;
static uint32_t last_id;

static void begin_launch(uint32_t id, bool is_permitted) {
    begin_logged_launch(id, (const uint32_t[]){1000, 1, 1}, BLOCK_WARPS * RT_WARP_LANES);
    permit_logged_launch(is_permitted);
}

static uint32_t look_up(uint32_t block, bool is_shared, uint32_t group, uint64_t base) {
    uint64_t addresses[RT_WARP_LANES];
    for (uint64_t lane = 0; lane < RT_WARP_LANES; lane++)
        addresses[lane] = base + 4 * lane * lane;
    warp.block = block;
    return redundant_lanes(&warp, UINT32_MAX, is_shared, group, addresses);
}

static void saturate(void) {
    assert_int_equal(look_up(0, false, 0, CELL), 0);
    assert_int_equal(look_up(1, false, 0, CELL), 0);
}

static void two_blocks_log_a_global_word(void **state) {
    (void)state;
    begin_launch(++last_id, true);
    assert_int_equal(look_up(0, false, 0, CELL), 0);
    saturate();
    for (uint32_t block = 0; block < 3; block++)
        assert_int_equal(look_up(block, false, 0, CELL), UINT32_MAX);
    assert_int_equal(look_up(2, false, 1, CELL), 0);
    begin_launch(++last_id, true);
    saturate();
}

static void each_block_logs_a_shared_word(void **state) {
    (void)state;
    begin_launch(++last_id, true);
    for (uint32_t block = 0; block < 200; block++) {
        assert_int_equal(look_up(block, true, 0, 0), 0);
        assert_int_equal(look_up(block, true, 0, 0), UINT32_MAX);
    }
}

/* The last window lies beyond what an entry can name. */
static void no_other_window_is_taken_for_it(void **state) {
    (void)state;
    begin_launch(++last_id, true);
    saturate();
    for (unsigned bit = SEEN_INDEX_BITS + 2; bit < 57; bit++)
        assert_int_equal(look_up(2, false, 0, CELL ^ UINT64_C(1) << bit), 0);
}

static void a_launch_needs_a_permit(void **state) {
    (void)state;
    const uint32_t ids[] = {++last_id, (uint32_t)rt_field_max(SEEN_LAUNCH) + 2};
    for (size_t i = 0; i < 2; i++) {
        begin_launch(ids[i], i);
        saturate();
        assert_int_equal(look_up(2, false, 0, CELL), 0);
    }
}

static void a_strided_row_is_kept(void **state) {
    (void)state;
    uint64_t addresses[RT_WARP_LANES];
    for (uint64_t lane = 0; lane < RT_WARP_LANES; lane++)
        addresses[lane] = CELL + 12 * lane;
    begin_launch(++last_id, true);
    for (warp.block = 0; warp.block < 4; warp.block++)
        assert_int_equal(redundant_lanes(&warp, UINT32_MAX, false, 0, addresses), 0);
}

static void a_row_with_one_address_is_dropped(void **state) {
    (void)state;
    uint64_t addresses[RT_WARP_LANES];
    for (uint64_t lane = 0; lane < RT_WARP_LANES; lane++)
        addresses[lane] = CELL;
    const uint32_t masks[] = {UINT32_MAX, 1, 0x880};
    for (size_t i = 0; i < sizeof masks / sizeof *masks; i++) {
        begin_launch(++last_id, true);
        for (warp.block = 0; warp.block < 4; warp.block++)
            assert_int_equal(redundant_lanes(&warp, masks[i], false, 0, addresses) == masks[i],
                             warp.block >= 2);
    }
}

static void a_row_of_few_lanes_is_dropped(void **state) {
    (void)state;
    uint64_t addresses[RT_WARP_LANES];
    for (uint64_t lane = 0; lane < RT_WARP_LANES; lane++)
        addresses[lane] = CELL + 4 * lane;
    const uint32_t masks[] = {0xf, 0x11111111};
    for (size_t i = 0; i < sizeof masks / sizeof *masks; i++) {
        begin_launch(++last_id, true);
        for (warp.block = 0; warp.block < 4; warp.block++)
            assert_int_equal(redundant_lanes(&warp, masks[i], false, 0, addresses),
                             warp.block < 2 ? 0 : masks[i]);
    }
}

static uint64_t random_word(void) {
    return CELL + 4 * (uint64_t)random_below(WORDS);
}

static void add_barrier(uint32_t block) {
    for (uint32_t i = 0; i < BLOCK_WARPS; i++)
        event(block * PROGRAM_WARPS + i,
              (struct warp_event){RT_EVENT_BARRIER, BARRIER, UINT32_MAX});
}

/* Block 0 gathers first and stores between barriers, so only another block's read can race. */
static void generate_gathers(void) {
    uint32_t blocks = 1 + random_below(PROGRAM_BLOCKS);
    uint32_t store_at = random_below(ROUNDS);
    uint32_t others = random_below(ROUNDS);
    begin(blocks, BLOCK_WARPS * RT_WARP_LANES);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        if (round == store_at) {
            add_barrier(0);
            make_access(0, 1, STORE, random_word());
            add_barrier(0);
        }
        uint32_t block = round + others < ROUNDS ? 0 : random_below(blocks);
        struct warp_access *access = access_row(block * PROGRAM_WARPS + random_below(BLOCK_WARPS),
                                                random_below(4) ? LOAD : OTHER_LOAD, 0, 0);
        for (unsigned lane = 0; lane < RT_WARP_LANES; lane++)
            access->addresses[lane] = random_word();
    }
}

/* Returns how many lanes it has dropped. */
static size_t drop_redundant_loads(void) {
    size_t kept = 0;
    size_t dropped = 0;
    begin_launch(++last_id, true);
    FOR_EACH (step, small_program.steps) {
        struct warp_access *access = &step->access;
        bool is_load = step->kind == STEP_ACCESS && access->site != STORE;
        warp.block = step->block;
        uint32_t lanes =
            is_load ? redundant_lanes(&warp, access->lanes, false, access->site, access->addresses)
                    : 0;
        dropped += (size_t)__builtin_popcount(lanes);
        access->lanes &= ~lanes;
        if (!is_load || access->lanes)
            small_program.steps.items[kept++] = *step;
    }
    small_program.steps.count = kept;
    return dropped;
}

static void verdicts_stay_the_same(void **directory) {
    size_t dropped = 0;
    uint32_t rows_seen = 0;
    for (uint64_t seed = 0; seed < seeds_or(60); seed++) {
        seed_random(seed);
        generate_gathers();
        size_t steps = small_program.steps.count;
        struct outcome all = run(directory);
        small_program.steps.count = steps;
        dropped += drop_redundant_loads();
        struct outcome some = run(directory);
        assert_int_equal(some.rows, all.rows);
        assert_int_equal(some.classes, all.classes);
        assert_int_equal(some.severity, all.severity);
        rows_seen |= 1U << all.rows;
    }
    assert_true(dropped > 1000);
    assert_int_equal(rows_seen, 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_blocks_log_a_global_word),
        cmocka_unit_test(each_block_logs_a_shared_word),
        cmocka_unit_test(no_other_window_is_taken_for_it),
        cmocka_unit_test(a_launch_needs_a_permit),
        cmocka_unit_test(a_strided_row_is_kept),
        cmocka_unit_test(a_row_of_few_lanes_is_dropped),
        cmocka_unit_test(a_row_with_one_address_is_dropped),
        TEST_IN_DIRECTORY(verdicts_stay_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
