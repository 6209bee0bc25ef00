/* What is made of two snapshots of the slots and marks of launches that have not ended. */
#include "recorder/device/encoder.h"
#include "recorder/output/output.h"
#include "recorder/transport/snapshots.h"
#include "tests/recorder/launches_in_flight.h"
#include "tests/support/part_reader.h"
#include "tests/support/unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    WARPS = 4,
    SERIAL = 3,
    GRID = 9,
    LAUNCH = 5,
    LOGGED_LAUNCH = 6,
};

static struct warp_slot slots[WARPS];
static struct wait_mark marks[2][WARPS * RT_WARP_LANES];
static struct warp_view views[2][WARPS];

DEVICE void publish_packet(struct device_ring *ring, uint32_t lanes, const uint64_t *words,
                           uint32_t count) {
    (void)ring, (void)lanes, (void)words, (void)count;
}

/* Two blocks of two warps each. */
static int start_warps(void **directory) {
    memset(slots, 0, sizeof slots);
    memset(marks, 0, sizeof marks);
    for (uint32_t i = 0; i < WARPS; i++) {
        slots[i].owner = UINT64_MAX - i;
        slots[i].live_lanes = UINT32_MAX;
        encoder_start(&slots[i].encoder, binary_launch_tag(SERIAL, GRID), i / 2, i % 2);
    }
    return make_directory(directory);
}

static void reach(unsigned warp, uint32_t lanes, uint32_t site, uint32_t barrier,
                  uint32_t threads) {
    encode_event(&slots[warp].encoder, lanes, RT_EVENT_BARRIER, site, barrier, 0, 0);
    FOR_EACH_LANE (lane, lanes)
        slots[warp].waits[lane] = next_wait(slots[warp].waits[lane], site, barrier, threads);
}

static void take_snapshot(size_t which) {
    for (size_t i = 0; i < WARPS; i++)
        view_slot(&slots[i], &views[which][i]);
}

static void print_page(void *text, const struct rt_packet *packet) {
    fprintf(text, "page %u:%u.%u#%u ", packet->launch, (unsigned)packet->block, packet->warp,
            packet->sequence);
}

static void print_waiter(void *text, const struct rt_record *record) {
    if (record->kind == RT_RECORD_WAITER)
        fprintf(text, "%" PRIu64 ":%" PRIu64 ".%" PRIu64 "/%" PRIx64 "@%" PRIu64 " ",
                record->waiter.launch, record->waiter.block, record->waiter.warp,
                record->waiter.lanes, record->waiter.site);
}

static void assert_trace(const char *directory, const char *expected) {
    char printed[512] = "";
    FILE *text = fmemopen(printed, sizeof printed, "w");
    assert_true(read_first_part(directory, (struct part_visitor){print_waiter, print_page, text}));
    fclose(text);
    assert_string_equal(printed, expected);
}

enum task {
    PAGES,
    WAITERS,
    WAITERS_WITH_RELEASES,
};

static void assert_dumped(const char *directory, enum task task, const char *expected) {
    static struct in_flight in_flight;
    struct snapshot first = {0, WARPS, COUNT_OF(marks[0]), views[0], marks[0]};
    struct snapshot second = {0, WARPS, COUNT_OF(marks[1]), views[1], marks[1]};
    take_snapshot(1);
    in_flight_init(&in_flight);
    in_flight_add(&in_flight, binary_launch_tag(SERIAL, GRID), LAUNCH, WARPS, NULL);
    in_flight_add(&in_flight, inline_launch_tag(GRID), LOGGED_LAUNCH, 1, NULL);
    in_flight_add(&in_flight, inline_launch_tag(GRID + 1), OMITTED_LAUNCH, 1, NULL);
    assert_true(output_open(directory));
    if (task == PAGES)
        write_pages(&in_flight, &first, &second);
    else
        write_waiters(&in_flight, &first, &second, task == WAITERS_WITH_RELEASES);
    output_close();
    in_flight_destroy(&in_flight);
    assert_trace(directory, expected);
}

static void only_pages_that_stand_still_are_kept(void **directory) {
    encoder_flush(&slots[1].encoder, NULL, UINT32_MAX, false);
    for (unsigned warp = 0; warp < WARPS; warp++)
        reach(warp, UINT32_MAX, 7, 0, 0);
    slots[3].owner = 0;
    take_snapshot(0);
    reach(2, UINT32_MAX, 8, 0, 0);
    assert_dumped(*directory, PAGES, "page 5:0.0#0 page 5:0.1#1 ");
}

static void lanes_wait_for_those_that_lag(void **directory) {
    for (unsigned warp = 0; warp < WARPS; warp++)
        reach(warp, UINT32_MAX, 7, 0, 0);
    reach(0, UINT32_MAX, 8, 0, 0);
    reach(1, 0xff, 9, 0, 0);
    take_snapshot(0);
    assert_dumped(*directory, WAITERS, "5:0.0/ffffffff@8 5:0.1/ff@9 ");
}

static void lanes_wait_for_those_at_another_barrier(void **directory) {
    reach(0, UINT32_MAX, 7, 0, 0);
    reach(1, UINT32_MAX, 8, 1, 0);
    take_snapshot(0);
    assert_dumped(*directory, WAITERS, "5:0.0/ffffffff@7 5:0.1/ffffffff@8 ");
}

static void nobody_waits_for_lanes_that_have_exited_or_come(void **directory) {
    reach(0, UINT32_MAX, 7, 0, 0);
    reach(1, 0xff, 7, 0, 0);
    slots[1].live_lanes = 0xff;
    reach(2, UINT32_MAX, 7, 0, 0);
    take_snapshot(0);
    reach(3, UINT32_MAX, 7, 0, 0);
    assert_dumped(*directory, WAITERS, "");
}

static void barriers_for_a_part_of_the_block_prove_nothing(void **directory) {
    reach(0, UINT32_MAX, 7, 1, 32);
    reach(0, UINT32_MAX, 8, 0, 0);
    reach(1, UINT32_MAX, 8, 0, 0);
    take_snapshot(0);
    assert_dumped(*directory, WAITERS, "");
}

static void releases_tell_exactly(void **directory) {
    reach(0, 0xffff, 7, 1, 64);
    reach(1, UINT32_MAX, 7, 2, 32);
    for (unsigned lane = 0; lane < RT_WARP_LANES; lane++)
        slots[1].waits[lane] &= ~rt_pack(UINT64_MAX, WAIT_SITE);
    take_snapshot(0);
    assert_dumped(*directory, WAITERS_WITH_RELEASES, "5:0.0/ffff@7 ");
}

/* The second warp has gone round a loop, the third is left out, and the fourth is not in flight. */
static void marks_count_if_they_stay(void **directory) {
    for (unsigned i = 0; i < 2 * WARPS * RT_WARP_LANES; i++) {
        unsigned warp = i / 2 / RT_WARP_LANES;
        uint64_t place = rt_pack(11, RT_PACKET_BLOCK) | rt_pack(warp, RT_PACKET_WARP) |
                         rt_pack(GRID + (warp < 2 ? 0 : warp - 1), MARK_GRID);
        marks[i % 2][i / 2] = (struct wait_mark){i / 2 % 4 * 8 % 24, warp == 1 ? i : 0, place};
    }
    take_snapshot(0);
    assert_dumped(*directory, WAITERS, "6:11.0/22222222@8 6:11.0/44444444@16 ");
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, start_warps, remove_directory)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(only_pages_that_stand_still_are_kept),
        TEST(lanes_wait_for_those_that_lag),
        TEST(lanes_wait_for_those_at_another_barrier),
        TEST(nobody_waits_for_lanes_that_have_exited_or_come),
        TEST(barriers_for_a_part_of_the_block_prove_nothing),
        TEST(releases_tell_exactly),
        TEST(marks_count_if_they_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
