/* The events that one warp's logs stand for, given the steps of its kernel. */
#include "analyzer/base/memory.h"
#include "format/decode/block_decoder.h"
#include "racetape/matrices.h"
#include "tests/support/simulated_runtime.h"
#include "tests/support/unit.h"

#define BASE UINT64_C(0x7f0000000000)
#define ALL UINT32_MAX
#define LOW 0x0000ffffU
#define HIGH 0xffff0000U

enum site_key {
    FIRST = 1 * RT_SITE_VARIANTS,
    SECOND = 2 * RT_SITE_VARIANTS,
    THIRD = 3 * RT_SITE_VARIANTS,
    KEYS = 4 * RT_SITE_VARIANTS,
};

static struct code_table code;
static struct launch_layout layout;
static struct logging_warp warp;
static struct packets packets;
static struct block_decoder decoder;

/* Each key is its own index. */
static int begin(void **state) {
    (void)state;
    for (uint32_t key = 0; key < KEYS; key++)
        map_put(&code.site_index, key, key + 1);
    layout =
        layout_of(&(struct rt_launch){.grid = {2, 1, 1}, .block = {RT_WARP_LANES, 1, 1}}, &code);
    warp.block = 1;
    begin_logged_launch(1, (uint32_t[]){2, 1, 1}, RT_WARP_LANES);
    return 0;
}

static int end(void **state) {
    (void)state;
    code_table_release(&code);
    code = (struct code_table){0};
    RELEASE(packets.words);
    return 0;
}

static void restart(void) {
    end(NULL);
    begin(NULL);
}

static void add_step(struct rt_step step) {
    step.bytes = step.kind == RT_EVENT_ACCESS ? 0xf : 0;
    assert_true(code_table_add_step(&code, &step));
}

static void open_with_path(uint32_t lanes, uint32_t stretch, uint32_t length, uint64_t path) {
    open_entry(&warp, lanes, stretch, length);
    add_strided_cells(&warp, lanes, path, 0);
}

/* `lanes` exit first. */
static void decode(uint32_t lanes) {
    if (lanes)
        flush_lanes(&warp, lanes, true);
    packets = end_logged_launch();
    struct sorted_block block = {&(struct launch_progress){&layout},
                                 .copied = {packets.words.items, packets.words.count}};
    assert_true(block_decoder_open(&decoder, &block, warp.block));
}

/* NULL at the end. */
static const struct rt_event *next(void) {
    uint32_t site = 0;
    const struct rt_event *event = block_decoder_next(&decoder, 0, &site);
    if (event && event->kind == RT_EVENT_ACCESS)
        assert_int_equal(site, event->site);
    return event;
}

static const struct rt_event *expect_some_event(void) {
    const struct rt_event *event = next();
    assert_non_null(event);
    return event;
}

static const struct rt_event *expect(enum rt_event_kind kind, uint32_t lanes) {
    const struct rt_event *event = expect_some_event();
    assert_int_equal(event->kind, kind);
    assert_int_equal(event->shape.lanes, lanes);
    return event;
}

/* `address` is that of the first lane. */
static const struct rt_event *expect_run(uint32_t key, uint32_t lanes, uint64_t address,
                                         uint32_t count, int32_t stride) {
    const struct rt_event *event = expect(RT_EVENT_ACCESS, lanes);
    assert_int_equal(event->site, key);
    assert_int_equal(event->address, address);
    assert_int_equal(event->count, count);
    assert_int_equal(event->stride, stride);
    return event;
}

static const struct rt_event *expect_access(uint32_t key, uint32_t lanes, uint64_t address) {
    return expect_run(key, lanes, address, 1, 0);
}

static void expect_end(bool is_whole) {
    assert_null(next());
    assert_int_equal(decoder.warps[0].status, is_whole ? RT_OK : RT_CORRUPT);
}

static void expect_exit(void) {
    expect(RT_EVENT_EXIT, ALL);
    expect_end(true);
}

static void add_loop_step(uint32_t key, int64_t offset) {
    add_step((struct rt_step){.site = key,
                              .flags = RT_STEP_REPEATS,
                              .address_cell = 2,
                              .offset = (uint64_t)offset,
                              .stride_cell = 3});
}

static void log_loop(uint32_t rounds, int64_t stride) {
    open_with_path(ALL, 0, 4, rt_pack(rounds, RT_PATH_ROUNDS));
    add_strided_cells(&warp, ALL, BASE, 4);
    add_strided_cells(&warp, ALL, (uint64_t)stride, 0);
}

static void a_folded_loop_is_one_run_for_each_step(void **state) {
    (void)state;
    add_loop_step(FIRST, 0);
    add_loop_step(SECOND, -8);
    log_loop(1000000, -128);
    open_with_path(ALL, 0, 3, rt_pack(1, RT_PATH_ROUNDS)); /* One round has no strides. */
    add_strided_cells(&warp, ALL, BASE + 64, 4);
    decode(ALL);
    assert_int_equal(expect_run(FIRST, ALL, BASE, 1000000, -128)->shape.lane_stride, 4);
    expect_run(SECOND, ALL, BASE - 8, 1000000, -128);
    expect_access(FIRST, ALL, BASE + 64);
    expect_access(SECOND, ALL, BASE + 56);
    expect_exit();
}

struct lane_loop {
    uint64_t address, stride;
    uint32_t rounds;
    bool is_complete;
};

static void log_random_loops(struct lane_loop loops[RT_WARP_LANES]) {
    uint32_t other_rounds = random_subset(ALL);
    uint32_t other_strides = one_in(3) ? 0 : random_subset(ALL);
    uint32_t other_places = one_in(2) ? 0 : random_subset(ALL);
    const int64_t strides[] = {128, 0, -4, INT64_C(1) << 33};
    uint32_t usual = random_below(4);
    uint32_t choices = 1 + random_below(4);
    open_entry(&warp, ALL, 0, 4);
    for (uint64_t lane = 0; lane < RT_WARP_LANES; lane++) {
        struct lane_loop *loop = &loops[lane];
        loop->rounds = other_rounds >> lane & 1 ? 1 + random_below(9) : 5;
        loop->stride = (uint64_t)strides[other_strides >> lane & 1 ? random_below(choices) : usual];
        loop->address = BASE + 4 * (other_places >> lane & 1 ? random_below(1U << 30) : lane);
        add_cell(&warp, (unsigned)lane, rt_pack(loop->rounds, RT_PATH_ROUNDS));
        add_cell(&warp, (unsigned)lane, loop->address);
        add_cell(&warp, (unsigned)lane, loop->stride);
    }
}

/* Rounds that stay in one place may give one event. */
static void take_rounds(struct lane_loop *loop, const struct rt_event *event, unsigned lane) {
    uint64_t address = event->address + (uint64_t)rt_lane_offset(&event->shape, lane);
    assert_in_range(event->count, 1, loop->rounds);
    for (int64_t round = 0; round < event->count; round++, loop->address += loop->stride)
        assert_int_equal(address + (uint64_t)(round * event->stride), loop->address);
    loop->rounds -= event->count;
    loop->is_complete = !loop->rounds || !loop->stride;
}

static void each_lane_keeps_its_own_rounds_and_stride(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++, restart()) {
        struct lane_loop loops[RT_WARP_LANES] = {0};
        seed_random(seed);
        add_loop_step(FIRST, 0);
        log_random_loops(loops);
        decode(ALL);
        for (const struct rt_event *event; (event = next());)
            FOR_EACH_BIT (lane, event->kind == RT_EVENT_ACCESS ? event->shape.lanes : 0)
                take_rounds(&loops[lane], event, lane);
        for (unsigned lane = 0; lane < RT_WARP_LANES; lane++)
            assert_true(loops[lane].is_complete);
        expect_end(true);
    }
}

static void a_loop_with_a_barrier_is_decoded_round_by_round(void **state) {
    (void)state;
    add_loop_step(FIRST, 0);
    add_step((struct rt_step){.site = THIRD, .kind = RT_EVENT_BARRIER, .argument = 3});
    add_loop_step(SECOND, 4);
    log_loop(3, 128);
    decode(ALL);
    for (uint64_t round = 0; round < 3; round++) {
        expect_access(FIRST, ALL, BASE + 128 * round);
        assert_int_equal(expect(RT_EVENT_BARRIER, ALL)->argument, 3);
        expect_access(SECOND, ALL, BASE + 128 * round + 4);
    }
    expect_exit();
}

static void conditions_choose_the_lanes_of_a_step(void **state) {
    (void)state;
    add_step((struct rt_step){.site = FIRST, .condition_bit = 1, .address_cell = 2});
    add_step((struct rt_step){.site = FIRST, .condition_bit = 2, .address_cell = 2});
    add_step((struct rt_step){
        .site = SECOND, .lanes = 0x00ffff00, .condition_bit = RT_PATH_BITS, .address_cell = 2});
    add_step((struct rt_step){.site = THIRD, .same_value_bit = 1, .address_cell = 2});
    open_entry(&warp, ALL, 0, 3);
    add_strided_cells(&warp, LOW, 1, 0);
    add_strided_cells(&warp, HIGH, 1U << (RT_PATH_BITS - 1), 0);
    add_strided_cells(&warp, ALL, BASE, 4);
    decode(ALL);
    expect_access(FIRST, LOW, BASE);
    expect_access(SECOND, 0x00ff0000, BASE + 64);
    assert_int_equal(expect_access(THIRD, LOW, BASE)->flags, RT_ACCESS_SAME_VALUE);
    assert_int_equal(expect_access(THIRD, HIGH, BASE + 64)->flags, 0);
    expect_exit();
}

static void add_sync_steps(enum rt_event_kind kind) {
    add_step((struct rt_step){.site = FIRST, .address_cell = 2});
    add_step((struct rt_step){.site = THIRD, .kind = kind, .operand_cell = 3, .operand_count = 1});
    add_step((struct rt_step){.site = SECOND, .address_cell = 2});
}

static void send_sync_entry(uint32_t lanes, uint32_t members) {
    open_with_path(lanes, 0, 4, 0);
    add_strided_cells(&warp, lanes, BASE, 4);
    add_strided_cells(&warp, lanes, members, 0);
    flush_lanes(&warp, lanes, false);
}

static void halves_that_send_apart_wait_for_each_other(void **state) {
    (void)state;
    for (enum rt_event_kind kind = RT_EVENT_BARRIER; kind <= RT_EVENT_SYNCWARP; kind++, restart()) {
        add_sync_steps(kind);
        send_sync_entry(HIGH, ALL);
        send_sync_entry(LOW, ALL);
        decode(ALL);
        expect_access(FIRST, HIGH, BASE + 64);
        expect(kind, HIGH);
        expect_access(FIRST, LOW, BASE);
        expect(kind, LOW);
        expect_access(SECOND, HIGH, BASE + 64);
        expect_access(SECOND, LOW, BASE);
        expect_exit();
    }
}

static void a_syncwarp_waits_only_for_its_members(void **state) {
    (void)state;
    add_sync_steps(RT_EVENT_SYNCWARP);
    send_sync_entry(LOW, LOW);
    decode(ALL);
    expect_access(FIRST, LOW, BASE);
    assert_int_equal(expect(RT_EVENT_SYNCWARP, LOW)->operands[0], LOW);
    expect_access(SECOND, LOW, BASE);
    expect_exit();
}

static void a_barrier_waits_for_lost_lanes_but_not_for_those_that_exit(void **state) {
    (void)state;
    for (int high_exits = 0; high_exits < 2; high_exits++, restart()) {
        add_sync_steps(RT_EVENT_BARRIER);
        send_sync_entry(LOW, ALL);
        flush_lanes(&warp, LOW, true);
        decode(high_exits ? HIGH : 0);
        expect_access(FIRST, LOW, BASE);
        expect(RT_EVENT_BARRIER, LOW);
        if (high_exits) {
            expect(RT_EVENT_EXIT, HIGH);
            expect_access(SECOND, LOW, BASE);
            expect(RT_EVENT_EXIT, LOW);
        }
        expect_end(high_exits);
    }
}

static void tickets_rise_whatever_order_the_lanes_send_in(void **state) {
    (void)state;
    enum {
        TICKETS = 20
    };
    for (uint64_t seed = 0; seed < 20; seed++, restart()) {
        uint32_t takers[TICKETS];
        seed_random(seed);
        add_step((struct rt_step){.kind = RT_EVENT_PUBLISH, .operand_cell = 2, .operand_count = 1});
        for (uint32_t i = 0; i < TICKETS; i++) {
            takers[i] = 0xffU << 8 * random_below(4);
            open_with_path(takers[i], 0, 3, 0);
            add_strided_cells(&warp, takers[i], 100 + i, 0);
        }
        for (uint64_t quarter = 0; quarter < 4; quarter++)
            flush_lanes(&warp, 0xffU << 8 * ((quarter + seed) % 4), false);
        decode(ALL);
        for (uint32_t i = 0; i < TICKETS;) {
            const struct rt_event *event = expect_some_event();
            if (event->kind == RT_EVENT_EXIT)
                continue;
            assert_int_equal(event->shape.lanes, takers[i]);
            assert_int_equal(event->operands[0], 100 + i++);
        }
    }
}

static void a_generic_address_tells_its_space_lane_by_lane(void **state) {
    (void)state;
    add_step((struct rt_step){
        .site = FIRST, .flags = RT_ACCESS_READ | RT_STEP_GENERIC, .address_cell = 2, .offset = 8});
    open_with_path(ALL, 0, 3, 0);
    add_strided_cells(&warp, LOW, rt_pack(1, RT_CELL_SHARED) | 1024, 4);
    add_strided_cells(&warp, HIGH, BASE, 4);
    decode(ALL);
    assert_int_equal(expect_access(FIRST, LOW, 1032)->flags, RT_ACCESS_READ | RT_ACCESS_SHARED);
    assert_int_equal(expect_access(FIRST, HIGH, BASE + 72)->flags, RT_ACCESS_READ);
    expect_exit();
}

static void only_an_optional_address_of_zero_is_no_access(void **state) {
    (void)state;
    add_step((struct rt_step){.site = FIRST, .flags = RT_STEP_OPTIONAL, .address_cell = 2});
    add_step((struct rt_step){.site = SECOND, .address_cell = 2});
    open_with_path(ALL, 0, 3, 0);
    add_strided_cells(&warp, LOW, 0, 0);
    add_strided_cells(&warp, HIGH, BASE, 4);
    decode(ALL);
    expect_access(FIRST, HIGH, BASE + 64);
    expect_access(SECOND, LOW, 0);
    expect_access(SECOND, HIGH, BASE + 64);
    expect_exit();
}

static void a_span_is_a_run_for_each_lane(void **state) {
    (void)state;
    add_step((struct rt_step){
        .site = FIRST, .flags = RT_STEP_SPAN, .address_cell = 2, .argument_cell = 3});
    open_with_path(0x7, 0, 4, 0);
    add_strided_cells(&warp, 0x7, BASE, 4096);
    add_strided_cells(&warp, 0x7, 512, -256);
    decode(ALL);
    expect_run(FIRST, 0x1, BASE, 32, 16);
    expect_run(FIRST, 0x2, BASE + 4096, 16, 16);
    expect_exit();
}

static void waiting_for_the_grid_chooses_the_variant_of_a_site(void **state) {
    (void)state;
    const struct rt_step access = {.site = FIRST, .address_cell = 2};
    const struct rt_step between[] = {{.kind = RT_STEP_GRID_WAIT, .lanes = LOW},
                                      {.kind = RT_EVENT_BARRIER},
                                      {.kind = RT_STEP_GRID_TRIGGER}};
    add_step(access);
    for (size_t i = 0; i < sizeof between / sizeof *between; i++) {
        add_step(between[i]);
        add_step(access);
    }
    open_with_path(ALL, 0, 3, 0);
    add_strided_cells(&warp, ALL, BASE, 0);
    decode(ALL);
    expect_access(FIRST, ALL, BASE);
    expect_access(FIRST + RT_VARIANT_WAITED, LOW, BASE);
    expect_access(FIRST, HIGH, BASE);
    expect(RT_EVENT_BARRIER, LOW);
    expect(RT_EVENT_BARRIER, HIGH);
    for (uint32_t key = FIRST; key <= FIRST + RT_VARIANT_TRIGGERED; key += RT_VARIANT_TRIGGERED) {
        expect_access(key + RT_VARIANT_WAITED, LOW, BASE);
        expect_access(key + RT_VARIANT_MET_OTHERS, HIGH, BASE);
    }
    expect_exit();
}

static void the_first_warp_tells_the_size_of_shared_memory(void **state) {
    (void)state;
    warp.block = 0;
    decode(ALL);
    assert_int_equal(expect(RT_EVENT_DYNAMIC_SHARED, ALL)->argument, SIMULATED_SHARED_BYTES);
    expect_exit();
}

static void events_end_at_an_entry_that_makes_no_sense(void **state) {
    (void)state;
    enum {
        UNKNOWN_STRETCH,
        TOO_FEW_CELLS,
        BELOW_ZERO,
        FLAWS
    };
    for (int flaw = 0; flaw < FLAWS; flaw++, restart()) {
        add_loop_step(FIRST, 0);
        log_loop(2, 128);
        if (flaw == BELOW_ZERO)
            log_loop(1 << 20, INT32_MIN);
        else
            open_with_path(ALL, flaw == UNKNOWN_STRETCH, 2, 0);
        log_loop(2, 128);
        decode(ALL);
        expect_run(FIRST, ALL, BASE, 2, 128);
        expect_end(false);
    }
}

enum {
    RANDOM_STEPS = 8,
    RANDOM_ENTRIES = 5,
    RANDOM_CELLS = 5,
    RANDOM_ROUNDS = 3,
};

static void add_random_step(void) {
    const uint64_t kinds[] = {RT_EVENT_ACCESS,   RT_EVENT_ACCESS,   RT_EVENT_BARRIER,
                              RT_EVENT_SYNCWARP, RT_EVENT_PUBLISH,  RT_STEP_GRID_WAIT,
                              RT_STEP_MATRIX,    RT_STEP_COLLECTIVE};
    add_step((struct rt_step){.stretch = random_below(2),
                              .site = FIRST,
                              .kind = kinds[random_below(sizeof kinds / sizeof *kinds)],
                              .flags = random_below(2 * RT_STEP_REPEATS),
                              .lanes = random_subset(ALL),
                              .condition_bit = random_below(3),
                              .same_value_bit = random_below(3),
                              .address_cell = random_below(RANDOM_CELLS),
                              .stride_cell = random_below(RANDOM_CELLS + 1),
                              .argument_cell = random_below(RANDOM_CELLS),
                              .argument = random_below(1 << 19),
                              .operand_cell = random_below(RANDOM_CELLS - 1),
                              .operand_count = 1 + random_below(2)});
}

static void add_shuffle(uint32_t mask, uint32_t condition_bit, enum rt_shuffle_mode mode,
                        uint32_t delta) {
    add_step((struct rt_step){.site = SECOND,
                              .kind = RT_STEP_COLLECTIVE,
                              .condition_bit = condition_bit,
                              .offset = (uint64_t)(int64_t)(int32_t)mask,
                              .argument = mode | rt_pack(delta, RT_SHUFFLE_DELTA) |
                                          rt_pack(UINT64_MAX, RT_SHUFFLE_CLAMP)});
}

/* The lanes that have bit 1 log an entry by themselves, and the others have bit 2. */
static void log_apart(uint32_t lanes) {
    open_with_path(lanes, 0, 2, 1);
    open_with_path(~lanes, 0, 2, 2);
    decode(ALL);
}

static void expect_wrong_mask(enum rt_mask_fault fault, uint32_t lanes) {
    const struct rt_event *event = expect_some_event();
    while (event->kind != RT_EVENT_WRONG_MASK) /* NOLINT(*.NullDereference): cmocka has jumped. */
        event = expect_some_event();
    assert_int_equal(event->argument, fault);
    assert_int_equal(event->shape.lanes, lanes);
    assert_int_equal(event->site, SECOND);
}

static void expect_no_wrong_mask(void) {
    for (const struct rt_event *event = NULL; (event = next());)
        assert_int_not_equal(event->kind, RT_EVENT_WRONG_MASK);
    assert_int_equal(decoder.warps[0].status, RT_OK);
}

static void a_collective_may_be_reached_apart_or_in_two_branches(void **state) {
    (void)state;
    add_shuffle(ALL, 0, RT_SHUFFLE_BUTTERFLY, 16);
    add_shuffle(ALL, 1, RT_SHUFFLE_BUTTERFLY, 16);
    add_shuffle(ALL, 2, RT_SHUFFLE_BUTTERFLY, 16);
    add_shuffle(HIGH, 2, RT_SHUFFLE_DOWN, 8);
    log_apart(LOW);
    expect_no_wrong_mask();
}

static void a_mask_must_name_its_lanes_and_no_others_that_go_on(void **state) {
    (void)state;
    add_shuffle(0xff, 1, RT_SHUFFLE_NONE, 0);
    add_shuffle(ALL, 1, RT_SHUFFLE_NONE, 0);
    add_step((struct rt_step){.site = THIRD, .kind = RT_EVENT_BARRIER});
    log_apart(LOW);
    expect_wrong_mask(RT_MASK_LACKS_LANES, 0xff00);
    expect_wrong_mask(RT_MASK_AWAITS_OTHERS, LOW);
    expect_no_wrong_mask();
}

static void a_reduction_may_read_exited_lanes_only_for_sums_that_it_drops(void **state) {
    (void)state;
    add_shuffle(ALL, 1, RT_SHUFFLE_DOWN, 8);
    add_shuffle(ALL, 1, RT_SHUFFLE_NONE, 16);
    add_shuffle(ALL, 1, RT_SHUFFLE_DOWN, 16);
    log_apart(0xfffff);
    expect_wrong_mask(RT_MASK_LACKS_SOURCE, 0xfff0);
    expect_no_wrong_mask();
}

static void the_entry_of_a_faulting_thread_ends_before_its_access(void **state) {
    (void)state;
    add_step((struct rt_step){.site = FIRST, .address_cell = 2});
    add_step((struct rt_step){.site = SECOND, .address_cell = 3});
    open_with_path(ALL, 0, 4, rt_pack(1 + 1, RT_PATH_ROUNDS));
    add_strided_cells(&warp, ALL, BASE, 4);
    add_strided_cells(&warp, ALL, 0, 0);
    flush_lanes(&warp, ALL, false);
    decode(0);
    expect_access(FIRST, ALL, BASE);
    expect_end(false);
}

/* The second step along K of 64 rows of 128 bytes. */
static void a_swizzled_operand_has_two_units_of_each_row(void **state) {
    (void)state;
    add_step(
        (struct rt_step){.site = FIRST,
                         .kind = RT_STEP_MATRIX,
                         .address_cell = 2,
                         .argument = rt_pack(8, RT_MATRIX_GROUPS) | rt_pack(2, RT_MATRIX_DEPTH)});
    open_with_path(ALL, 0, 3, 0);
    add_strided_cells(&warp, ALL,
                      64 + 2 + rt_pack(64, RT_MATRIX_STRIDE_OFFSET) + rt_pack(1, RT_MATRIX_SWIZZLE),
                      0);
    decode(ALL);
    const struct rt_event *event = expect_run(FIRST, LOW, 1024 + 32, 8, 1024);
    for (unsigned lane = 0; lane < 16; lane++)
        assert_int_equal(32 + rt_lane_offset(&event->shape, lane),
                         lane % 8 * 128 + 16 * ((2 + lane / 8) ^ lane % 8));
    expect_exit();
}

static void log_random_entry(uint32_t lanes) {
    open_entry(&warp, lanes, random_below(2), RANDOM_CELLS);
    FOR_EACH_BIT (lane, lanes)
        add_cell(&warp, lane,
                 random_below(4) | rt_pack(random_below(RANDOM_ROUNDS + 1), RT_PATH_ROUNDS));
    for (unsigned cell = RT_PATH_CELL + 1; cell < RANDOM_CELLS; cell++) {
        uint64_t first = (uint64_t)random_below(ALL) << random_below(27) >> random_below(32);
        add_strided_cells(&warp, lanes, first, one_in(2) ? 0 : (int64_t)random_below(99) - 9);
    }
}

static void random_steps_and_logs_end_and_spare_lanes_that_have_exited(void **state) {
    (void)state;
    uint32_t whole = 0;
    for (uint64_t seed = 0; seed < 200; seed++, restart()) {
        seed_random(seed);
        for (unsigned i = 0; i < RANDOM_STEPS; i++)
            add_random_step();
        for (unsigned i = 0; i < RANDOM_ENTRIES; i++) {
            log_random_entry(random_subset(ALL));
            if (one_in(3))
                flush_lanes(&warp, random_subset(ALL), false);
        }
        decode(ALL);
        uint32_t live = ALL;
        uint32_t events_left = RT_WARP_LANES * (RANDOM_STEPS * RANDOM_ENTRIES * RANDOM_ROUNDS + 1);
        for (const struct rt_event *event; (event = next());) {
            assert_true(events_left-- > 0);
            assert_true(event->shape.lanes && !(event->shape.lanes & ~live));
            live &= event->kind == RT_EVENT_EXIT ? ~event->shape.lanes : ALL;
        }
        expect_end(!live);
        whole += !live;
    }
    assert_in_range(whole, 20, 180);
}

static int release_decoder(void **state) {
    (void)state;
    block_decoder_release(&decoder);
    return 0;
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, begin, end)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_folded_loop_is_one_run_for_each_step),
        TEST(a_collective_may_be_reached_apart_or_in_two_branches),
        TEST(a_mask_must_name_its_lanes_and_no_others_that_go_on),
        TEST(a_reduction_may_read_exited_lanes_only_for_sums_that_it_drops),
        TEST(the_entry_of_a_faulting_thread_ends_before_its_access),
        TEST(a_swizzled_operand_has_two_units_of_each_row),
        TEST(each_lane_keeps_its_own_rounds_and_stride),
        TEST(a_loop_with_a_barrier_is_decoded_round_by_round),
        TEST(conditions_choose_the_lanes_of_a_step),
        TEST(halves_that_send_apart_wait_for_each_other),
        TEST(a_syncwarp_waits_only_for_its_members),
        TEST(a_barrier_waits_for_lost_lanes_but_not_for_those_that_exit),
        TEST(tickets_rise_whatever_order_the_lanes_send_in),
        TEST(a_generic_address_tells_its_space_lane_by_lane),
        TEST(only_an_optional_address_of_zero_is_no_access),
        TEST(a_span_is_a_run_for_each_lane),
        TEST(waiting_for_the_grid_chooses_the_variant_of_a_site),
        TEST(the_first_warp_tells_the_size_of_shared_memory),
        TEST(events_end_at_an_entry_that_makes_no_sense),
        TEST(random_steps_and_logs_end_and_spare_lanes_that_have_exited),
    };
    return cmocka_run_group_tests(tests, NULL, release_decoder);
}
