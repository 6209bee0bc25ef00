/* The decoder of rows and the host's predictions against the device code that packs logs and keeps
 * silent. Whatever way a log takes, each lane must get back exactly its own cells, in order. */
#include "analyzer/base/memory.h"
#include "format/decode/launches.h"
#include "tests/support/simulated_runtime.h"
#include "tests/support/unit.h"

#include <string.h>

#define BASE INT64_C(0x7f0000000000)

static struct logging_warp warp, decoded;

/* As masks. */
static struct {
    uint32_t forms, widths, short_widths, breaks;
    uint64_t shifts;
} seen;

static void note_row(const uint64_t *words, const struct rt_row *row) {
    uint64_t form = rt_unpack(words[0], RT_ROW_FORM);
    seen.forms |= 1U << form;
    seen.widths |= form == RT_ROW_PACKED ? 1U << row->per_word : 0;
    seen.short_widths |= form == RT_ROW_SHORT_PACKED ? 1U << row->per_word : 0;
    seen.shifts |= UINT64_C(1) << row->shift;
    if (form == RT_ROW_SHORT_BROKEN)
        seen.breaks |= 1U << __builtin_popcount((uint32_t)rt_unpack(words[1], RT_ROW_BREAKS));
}

static const uint64_t *decode_row(const uint64_t *words, const uint64_t *end, uint32_t lanes) {
    struct rt_row row;
    const uint64_t *next = rt_read_row(words, end, &row);
    assert_non_null(next);
    note_row(words, &row);
    int64_t values[RT_WARP_LANES];
    rt_row_values(&row, values);
    FOR_EACH_BIT (lane, lanes)
        add_cell(&decoded, lane, (uint64_t)values[lane]);
    assert_null(rt_read_row(words, next - 1, &row));
    return next;
}

/* Adds to `decoded`. */
static void decode_packet(const struct rt_packet *packet) {
    const uint64_t *end = packet->words + packet->word_count;
    assert_int_equal(rt_unpack(packet->words[2], RT_LOG_DYNAMIC_SHARED), SIMULATED_SHARED_BYTES);
    for (const uint64_t *at = packet->words + RT_LOG_HEADER_WORDS; at < end;) {
        uint64_t header = *at++;
        uint32_t lanes = (uint32_t)rt_unpack(header, RT_ENTRY_LANES);
        uint32_t length = (uint32_t)rt_unpack(header, RT_ENTRY_LENGTH);
        assert_int_equal(lanes & ~rt_unpack(packet->words[2], RT_LOG_LANES), 0);
        open_entry(&decoded, lanes, (uint32_t)rt_unpack(header, RT_ENTRY_STRETCH), length);
        for (uint32_t cell = 1; cell < length; cell++)
            at = decode_row(at, end, lanes);
    }
}

/* Lanes that opened an entry together need not send it together. Empties `decoded`. */
static void assert_decoded(const struct logging_warp *logged) {
    for (unsigned lane = 0; lane < RT_WARP_LANES; lane++) {
        const uint64_t *expected = logged->logs[lane].cells;
        struct lane_log *log = &decoded.logs[lane];
        uint32_t count = log->count;
        log->count = 0;
        assert_int_equal(count, logged->logs[lane].count);
        for (uint64_t cell = 0, header = 0; cell < count; cell++) {
            unsigned ignored = cell == header ? RT_WARP_LANES : 0;
            assert_int_equal(log->cells[cell] >> ignored, expected[cell] >> ignored);
            header += cell == header ? rt_unpack(expected[cell], RT_ENTRY_LENGTH) : 0;
        }
    }
}

/* It fits `bits` with its sign, and is often at a limit. */
static int64_t random_signed(unsigned bits) {
    int64_t limit = INT64_C(1) << (bits - 1);
    if (one_in(4))
        return one_in(2) ? limit - 1 : -limit;
    uint64_t word = (uint64_t)random_below(UINT32_MAX) << 32 | random_below(UINT32_MAX);
    return rt_unpack_signed(word, 0, bits);
}

/* The width of some field, or one bit more. */
static unsigned random_width(void) {
    static const unsigned widths[] = {3, 9, 12, 15, 21, 26, 31, 32, 56};
    return widths[random_below(sizeof widths / sizeof *widths)] + one_in(3);
}

static int64_t random_base(void) {
    const int64_t bases[] = {BASE, BASE, random_below(64), (INT64_C(1) << 48) - random_below(2),
                             random_signed(58)};
    return bases[random_below(sizeof bases / sizeof *bases)];
}

static void make_strided(int64_t offsets[RT_WARP_LANES], uint32_t breaks) {
    int64_t stride = one_in(3) ? 0 : random_signed(one_in(2) ? 8 : random_width() % 40);
    for (unsigned lane = 1; lane < RT_WARP_LANES; lane++)
        offsets[lane] = stride * lane;
    while (breaks--) {
        int64_t jump = random_signed(random_width() % 40);
        for (unsigned lane = 1 + random_below(RT_WARP_LANES - 1); lane < RT_WARP_LANES; lane++)
            offsets[lane] += jump;
    }
}

static void make_scattered(int64_t offsets[RT_WARP_LANES]) {
    unsigned bits = random_width();
    unsigned shift = one_in(2) ? 0 : bits < 26 && one_in(2) ? 32 : 2;
    for (unsigned lane = 1; lane < RT_WARP_LANES; lane++)
        offsets[lane] = random_signed(bits) * (INT64_C(1) << shift);
}

static void add_random_row(uint32_t lanes) {
    int64_t offsets[RT_WARP_LANES] = {0};
    if (one_in(3))
        make_scattered(offsets);
    else
        make_strided(offsets, one_in(2) ? 0 : 1 + random_below(RT_ROW_MAX_BREAKS + 1));
    int64_t base = random_base();
    uint32_t present = one_in(20) ? 0 : one_in(4) ? random_subset(lanes) : lanes;
    FOR_EACH_BIT (lane, lanes)
        add_cell(&warp, lane, present >> lane & 1 ? (uint64_t)(base + offsets[lane]) : 0);
}

static void add_random_entry(uint32_t lanes, uint32_t length) {
    open_entry(&warp, lanes, random_below(3), length);
    for (uint32_t cell = 1; cell < length; cell++)
        add_random_row(lanes);
}

/* The lanes exit, all at once or in random parts. Returns the number of packets. */
static uint32_t assert_round_trip(uint32_t lanes, bool in_parts) {
    static struct logging_warp logged;
    warp.block = random_below(6);
    warp.number = random_below(RT_BLOCK_WARPS);
    logged = warp;
    begin_logged_launch(1, (uint32_t[]){1, 2, 3}, RT_BLOCK_WARPS * RT_WARP_LANES);
    for (uint32_t rest = lanes, part = 0; rest; rest &= ~part)
        flush_lanes(&warp, part = in_parts ? random_subset(rest) : rest, true);
    struct packets packets = end_logged_launch();
    struct rt_cursor cursor = cursor_of(&packets);
    uint32_t count = 0;
    for (struct rt_packet packet; rt_next_packet(&cursor, &packet) == RT_OK;) {
        uint32_t senders = (uint32_t)rt_unpack(packet.words[2], RT_LOG_LANES);
        assert_int_equal(packet.kind, RT_PACKET_LOG);
        assert_int_equal(packet.block, logged.block);
        assert_int_equal(packet.warp, logged.number);
        assert_int_equal(senders & ~lanes, 0);
        lanes &= packet.last ? ~senders : lanes;
        decode_packet(&packet);
        count++;
    }
    assert_int_equal(lanes, 0);
    assert_decoded(&logged);
    RELEASE(packets.words);
    return count;
}

static void whole_warps_use_every_form_of_row(void **state) {
    (void)state;
    const uint32_t widths = 1 << 1 | 1 << 2 | 1 << 3 | 1 << 4 | 1 << 7;
    memset(&seen, 0, sizeof seen);
    for (uint64_t seed = 0; seed < 100; seed++) {
        seed_random(seed);
        add_random_entry(UINT32_MAX, RT_ENTRY_CELLS);
        assert_int_equal(assert_round_trip(UINT32_MAX, false), 1);
    }
    assert_int_equal(seen.forms, (2U << RT_ROW_SHORT_BROKEN) - 1);
    assert_int_equal(seen.widths, widths);
    assert_int_equal(seen.short_widths, widths);
    assert_int_equal(seen.breaks, 1 << 1 | 1 << 2 | 1 << 3);
    assert_int_equal(seen.shifts, 1 | 1 << 2 | UINT64_C(1) << 32);
}

static void lanes_keep_their_own_order_when_they_diverge(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 100; seed++) {
        seed_random(seed);
        uint32_t lanes = random_subset(UINT32_MAX);
        for (uint32_t entries = random_below(7); entries > 0; entries--)
            add_random_entry(random_subset(lanes), 2 + random_below(3));
        assert_round_trip(lanes, one_in(2));
    }
}

static void long_logs_pass_through_a_full_pool(void **state) {
    (void)state;
    const uint32_t senders[] = {UINT32_MAX, UINT32_MAX >> 1, 0x80000421};
    for (size_t i = 0; i < sizeof senders / sizeof *senders; i++) {
        seed_random(i);
        for (unsigned entry = 0; entry < LOG_CELLS / RT_ENTRY_CELLS; entry++)
            add_random_entry(senders[i], RT_ENTRY_CELLS);
        assert_true(assert_round_trip(senders[i], false) > 1);
        assert_true(waits_for_pool() > 0);
    }
}

enum quirk {
    QUIRK_NONE,
    QUIRK_OTHER_CELL, /* One, in one lane. */
    QUIRK_SHORTER_LOG,
    QUIRK_LONGER_LOG,
    QUIRK_HAS_FLUSHED,
    QUIRK_ENDS_IN_PARTS,
    QUIRK_ENDS_FIRST, /* Before the reference blocks. */
    QUIRKS,
};

/* A launch whose cells move evenly from block to block, but in one warp. */
struct plan {
    uint32_t grid[RT_AXES], threads;
    enum quirk quirk;
    uint32_t odd_block, odd_warp;
    uint32_t seed;
    int64_t far_step; /* Of one cell along x. */
    int64_t spread;   /* What the distance between the lanes of one cell grows by along x. */
};

static struct launch_layout launch_of(const struct plan *plan) {
    struct rt_launch launch = {.grid = {plan->grid[0], plan->grid[1], plan->grid[2]},
                               .block = {plan->threads, 1, 1}};
    return layout_of(&launch, NULL);
}

static void find_place(const struct plan *plan, uint32_t block, int32_t place[RT_AXES]) {
    for (unsigned axis = 0; axis < RT_AXES; block /= plan->grid[axis++])
        place[axis] = (int32_t)(block % plan->grid[axis] - rt_origin(plan->grid[axis]));
}

static bool is_reference(const struct plan *plan, uint32_t block) {
    int32_t place[RT_AXES];
    find_place(plan, block, place);
    return rt_teacher_at(place[0], place[1], place[2]) < RT_TEACHERS;
}

static enum quirk quirk_of(const struct plan *plan, uint32_t block, uint32_t number) {
    return block == plan->odd_block && number == plan->odd_warp ? plan->quirk : QUIRK_NONE;
}

static void add_moving_row(uint32_t lanes, const int32_t place[RT_AXES], int64_t step_along_x) {
    int64_t offsets[RT_WARP_LANES] = {0};
    if (one_in(3))
        make_scattered(offsets);
    else
        make_strided(offsets, random_below(2));
    int64_t base = one_in(4) ? -BASE : BASE;
    base += place[0] * step_along_x + place[1] * random_signed(32);
    base += place[2] * random_signed(40);
    uint32_t present = one_in(4) ? random_subset(lanes) : lanes;
    FOR_EACH_BIT (lane, lanes)
        add_cell(&warp, lane, present >> lane & 1 ? (uint64_t)(base + offsets[lane]) : 0);
}

/* Fills `warp`, the same way each time. */
static void write_planned_log(const struct plan *plan, uint32_t block, uint32_t number) {
    struct launch_layout launch = launch_of(plan);
    uint32_t lanes = lanes_of_warp(&launch, number);
    enum quirk quirk = quirk_of(plan, block, number);
    int32_t place[RT_AXES];
    find_place(plan, block, place);
    seed_random(plan->seed * RT_BLOCK_WARPS + number);
    warp.block = block;
    warp.number = number;
    for (unsigned lane = 0; lane < RT_WARP_LANES; lane++)
        warp.logs[lane].count = 0;
    open_entry(&warp, lanes, 1, 4);
    add_moving_row(lanes, place, plan->far_step);
    add_moving_row(lanes, place, random_signed(32));
    add_strided_cells(&warp, lanes, BASE, 4 + plan->spread * place[0]);
    uint32_t some = random_subset(lanes);
    if (quirk != QUIRK_SHORTER_LOG) {
        open_entry(&warp, some, 2, 2);
        add_moving_row(some, place, -64);
    }
    if (quirk == QUIRK_LONGER_LOG)
        add_random_entry(some & -some, 2);
    if (quirk == QUIRK_OTHER_CELL)
        warp.logs[31 - __builtin_clz(some)].cells[one_in(2) ? 1 : 5] ^= 1U << random_below(32);
}

static void finish_planned_warp(const struct plan *plan, uint32_t block, uint32_t number) {
    struct launch_layout launch = launch_of(plan);
    uint32_t lanes = lanes_of_warp(&launch, number);
    enum quirk quirk = quirk_of(plan, block, number);
    write_planned_log(plan, block, number);
    if (quirk == QUIRK_ENDS_IN_PARTS) {
        finish_lanes(&warp, lanes & 0x55555555, false);
        lanes &= ~0x55555555U;
    }
    finish_lanes(&warp, lanes, quirk == QUIRK_HAS_FLUSHED);
}

static unsigned turn_of(const struct plan *plan, uint32_t block, uint32_t number) {
    return quirk_of(plan, block, number) == QUIRK_ENDS_FIRST ? 0
           : is_reference(plan, block)                       ? 1
                                                             : 2;
}

static struct packets run_plan(const struct plan *plan) {
    static uint32_t id;
    struct launch_layout launch = launch_of(plan);
    begin_logged_launch(id += 8, plan->grid, plan->threads); /* So that predictors are reused. */
    for (unsigned turn = 0; turn < 3; turn++)
        for (uint32_t block = 0; block < launch.blocks; block++)
            for (uint32_t number = 0; number < launch.warps; number++)
                if (turn_of(plan, block, number) == turn)
                    finish_planned_warp(plan, block, number);
    return end_logged_launch();
}

/* Returns the count in the rest packet, which must be the last, or 0 if there is none. */
static uint64_t count_packets(const struct packets *packets, struct launch_progress *progress) {
    struct rt_cursor cursor = cursor_of(packets);
    uint64_t silent = 0;
    for (struct rt_packet packet; rt_next_packet(&cursor, &packet) == RT_OK;) {
        assert_int_equal(silent, 0);
        assert_int_equal(launch_count_log(progress, &packet), RT_OK);
        silent = packet.kind == RT_PACKET_REST ? packet.words[2] : 0;
    }
    return silent;
}

/* False if it has sent nothing. */
static bool decode_warp(const struct packets *packets, uint32_t block, uint32_t number) {
    struct rt_cursor cursor = cursor_of(packets);
    bool has_sent = false;
    for (struct rt_packet packet; rt_next_packet(&cursor, &packet) == RT_OK;) {
        if (packet.kind != RT_PACKET_REST && packet.block == block && packet.warp == number) {
            decode_packet(&packet);
            has_sent = true;
        }
    }
    return has_sent;
}

/* Returns the number of silent threads. */
static uint64_t assert_all_logs_are_known(const struct plan *plan) {
    struct launch_layout launch = launch_of(plan);
    struct packets packets = run_plan(plan);
    struct launch_progress progress = launch_begin(&launch, false);
    uint64_t counted = count_packets(&packets, &progress);
    uint64_t silent = 0;
    struct packet_copy room = {0};
    for (uint32_t block = 0; block < launch.blocks; block++) {
        for (uint32_t number = 0; number < launch.warps; number++) {
            struct rt_packet predicted;
            if (!decode_warp(&packets, block, number)) {
                assert_int_equal(launch_predict(&progress, block, number, &room, &predicted),
                                 RT_OK);
                decode_packet(&predicted);
                silent += (uint32_t)__builtin_popcount(lanes_of_warp(&launch, number));
            }
            write_planned_log(plan, block, number);
            assert_decoded(&warp);
        }
    }
    assert_int_equal(counted, silent);
    RELEASE(room.words);
    RELEASE(packets.words);
    launch_progress_release(&progress);
    return silent;
}

static void only_reference_blocks_send_in_a_regular_launch(void **state) {
    (void)state;
    const struct plan plans[] = {
        {{64, 1, 1}, 64},
        {{1, 41, 1}, 100, .seed = 1},
        {{17, 3, 3}, 32, .seed = 2},
        {{2, 1, 16}, 129, .seed = 3},
        {{4, 1, 1}, 1024, .seed = 4},
    };
    for (const struct plan *plan = plans; plan < plans + sizeof plans / sizeof *plans; plan++) {
        uint32_t predicted = launch_of(plan).blocks - 1;
        for (unsigned axis = 0; axis < RT_AXES; axis++)
            predicted -= plan->grid[axis] > 1;
        assert_int_equal(assert_all_logs_are_known(plan), predicted * plan->threads);
    }
}

static void a_warp_that_differs_sends_its_log(void **state) {
    (void)state;
    for (enum quirk quirk = QUIRK_OTHER_CELL; quirk < QUIRKS; quirk++) {
        struct plan plan = {{8, 4, 2}, 64, quirk, 9 + 7 * quirk, quirk % 2, .seed = quirk};
        assert_int_equal(assert_all_logs_are_known(&plan), 60 * 64 - RT_WARP_LANES);
    }
}

static void a_reference_warp_that_differs_predicts_nothing(void **state) {
    (void)state;
    for (enum quirk quirk = QUIRK_OTHER_CELL; quirk < QUIRK_ENDS_FIRST; quirk++) {
        struct plan plan = {{32, 1, 1}, 128, quirk, 1 + quirk % 2, 3, .seed = quirk};
        assert_int_equal(assert_all_logs_are_known(&plan), 30 * 3 * RT_WARP_LANES);
    }
}

static void all_send_in_a_small_launch_or_one_with_far_steps(void **state) {
    (void)state;
    struct plan small = {{SIMULATED_COUNTERS * RT_BLOCK_WARPS - 1, 1, 1}, RT_WARP_LANES};
    struct plan far = {{32, 1, 1}, 128, .far_step = INT64_C(1) << 31};
    assert_int_equal(assert_all_logs_are_known(&small), 0);
    assert_int_equal(assert_all_logs_are_known(&far), 0);
}

/* Each lane could predict its own cell, but the host could not. */
static void all_send_if_the_reference_logs_differ_in_form(void **state) {
    (void)state;
    struct plan plan = {{32, 1, 1}, 128, .spread = 4};
    assert_int_equal(assert_all_logs_are_known(&plan), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_warps_use_every_form_of_row),
        cmocka_unit_test(lanes_keep_their_own_order_when_they_diverge),
        cmocka_unit_test(long_logs_pass_through_a_full_pool),
        cmocka_unit_test(only_reference_blocks_send_in_a_regular_launch),
        cmocka_unit_test(a_warp_that_differs_sends_its_log),
        cmocka_unit_test(a_reference_warp_that_differs_predicts_nothing),
        cmocka_unit_test(all_send_in_a_small_launch_or_one_with_far_steps),
        cmocka_unit_test(all_send_if_the_reference_logs_differ_in_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
