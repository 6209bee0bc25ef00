/* The drain against threads that stand in for warps, in a pool that holds two full pages. */
#include "recorder/abi/state.h"
#include "recorder/output/output.h"
#include "recorder/transport/drain.h"
#include "support/system.h"
#include "tests/recorder/launches_in_flight.h"
#include "tests/support/part_reader.h"
#include "tests/support/unit.h"

#include <string.h>
#include <unistd.h>

enum {
    CAPACITY = 2 * PAGE_WORDS,
    WARPS = 4,
    PACKETS = 600,
    SERIAL = 5,
};

static uint64_t pool[CAPACITY];
static uint64_t drained;
static struct in_flight in_flight;
static atomic_uint_fast64_t reserved;

static uint32_t length_of(uint64_t warp, uint64_t sequence) {
    return RT_PACKET_HEADER_WORDS + (uint32_t)((sequence * 37 + warp) % (PAGE_WORDS - 1));
}

/* Each warp is a launch. It writes every other packet backwards: the bus keeps no order. */
static void *publish(void *argument) {
    uint64_t warp = *(const uint64_t *)argument;
    for (uint64_t sequence = 0; sequence < PACKETS; sequence++) {
        uint32_t count = length_of(warp, sequence);
        uint64_t words[PAGE_WORDS] = {binary_launch_tag(SERIAL, warp) |
                                          rt_pack(count, RT_PACKET_WORDS) |
                                          rt_pack(sequence == PACKETS - 1, RT_PACKET_LAST),
                                      rt_pack(sequence, RT_PACKET_SEQUENCE)};
        for (uint32_t i = RT_PACKET_HEADER_WORDS; i < count; i++)
            words[i] = sequence * i;
        uint64_t start = atomic_fetch_add(&reserved, ring_footprint(count));
        while (start + ring_footprint(count) >
               __atomic_load_n(&drained, __ATOMIC_ACQUIRE) + CAPACITY)
            sleep_microseconds(1);
        for (uint32_t i = ring_footprint(count); i-- > 0;) {
            uint32_t at = sequence % 2 ? i : ring_footprint(count) - 1 - i;
            __atomic_store_n(&pool[(start + at) % CAPACITY],
                             words[at] | ring_lap_bit(start + at, CAPACITY), __ATOMIC_RELAXED);
        }
    }
    return NULL;
}

static void read_packets(const char *directory, void (*check)(void *, const struct rt_packet *),
                         void *context) {
    assert_true(read_first_part(directory, (struct part_visitor){NULL, check, context}));
}

static void check_packet(void *context, const struct rt_packet *packet) {
    uint32_t *counts = context;
    assert_in_range(packet->launch, 0, WARPS);
    assert_int_equal(packet->sequence, counts[packet->launch]++);
    assert_int_equal(packet->word_count, length_of(packet->launch, packet->sequence));
    for (uint32_t i = RT_PACKET_HEADER_WORDS; i < packet->word_count; i++)
        assert_int_equal(packet->words[i], packet->sequence * i);
}

static void nothing_is_lost_in_a_full_pool(void **directory) {
    in_flight_init(&in_flight);
    assert_true(output_open(*directory));
    struct drain *drain =
        drain_start(pool, CAPACITY, &drained, &in_flight, &(struct tentative_packets){0});
    pthread_t threads[WARPS + 1];
    uint64_t warps[WARPS + 1];
    for (uint32_t warp = 0; warp <= WARPS; warp++) {
        warps[warp] = warp;
        if (warp > 0) /* Nobody announces the first. */
            in_flight_add(&in_flight, binary_launch_tag(SERIAL, warp), warp, 1, NULL);
        assert_int_equal(pthread_create(&threads[warp], NULL, publish, &warps[warp]), 0);
    }
    in_flight_add(&in_flight, binary_launch_tag(SERIAL + 1, 0), 9, 1, NULL);
    in_flight_cancel(&in_flight, binary_launch_tag(SERIAL + 1, 0));
    for (size_t warp = 0; warp <= WARPS; warp++)
        pthread_join(threads[warp], NULL);
    drain_stop(drain, 0);
    output_close();
    assert_int_equal(in_flight.count, 0);
    assert_true(drained == INT64_MAX);
    in_flight_destroy(&in_flight);

    uint32_t counts[WARPS + 1] = {0};
    read_packets(*directory, check_packet, counts);
    for (size_t warp = 0; warp <= WARPS; warp++)
        assert_int_equal(counts[warp], PACKETS);
}

/* What is sent, and the numbers that the drain must give it. */
struct logged_packet {
    uint64_t grid_id;
    enum rt_packet_kind kind;
    bool last;
    uint64_t lanes_or_silent;
    uint32_t launch, sequence;
};

static void put_logged_packets(const struct logged_packet *packets, size_t count) {
    memset(pool, 0, sizeof pool);
    for (size_t i = 0; i < count; i++) {
        uint64_t words[RING_ALIGN_WORDS] = {
            inline_launch_tag(packets[i].grid_id) | rt_pack(packets[i].kind, RING_PACKET_KIND) |
                rt_pack(RT_LOG_HEADER_WORDS, RT_PACKET_WORDS) |
                rt_pack(packets[i].last, RT_PACKET_LAST),
            rt_pack(i, RT_PACKET_BLOCK), packets[i].lanes_or_silent};
        for (size_t word = 0; word < RING_ALIGN_WORDS; word++)
            pool[i * RING_ALIGN_WORDS + word] = words[word] | ring_lap_bit(0, CAPACITY);
    }
}

struct expected_packets {
    const struct logged_packet *list;
    size_t count, seen;
};

static void check_logged_packet(void *context, const struct rt_packet *packet) {
    struct expected_packets *all = context;
    if (all->seen++ >= all->count)
        return;
    const struct logged_packet *expected = &all->list[all->seen - 1];
    assert_int_equal(packet->launch, expected->launch);
    assert_int_equal(packet->sequence, expected->sequence);
    assert_int_equal(packet->kind, expected->kind);
    assert_int_equal(packet->last, expected->last);
    assert_int_equal(packet->words[2], expected->lanes_or_silent);
}

/* All launches must end. */
static void assert_drained_as(const char *directory, const struct logged_packet *packets,
                              size_t count) {
    put_logged_packets(packets, count);
    assert_true(output_open(directory));
    drain_stop(drain_start(pool, CAPACITY, &drained, &in_flight, &(struct tentative_packets){0}),
               0);
    output_close();
    assert_int_equal(in_flight.count, 0);
    in_flight_destroy(&in_flight);
    struct expected_packets expected = {packets, count};
    read_packets(directory, check_logged_packet, &expected);
    assert_int_equal(expected.seen, count);
}

static void logs_are_numbered_through_their_launch(void **directory) {
    const uint64_t far = 7 + (1 << 20);
    const uint64_t shared_size = rt_pack(255, RT_LOG_DYNAMIC_SHARED);
    const struct logged_packet packets[] = {
        {7, RT_PACKET_LOG, false, UINT32_MAX, 1, 0},
        {far, RT_PACKET_LOG, true, 0xf0 | shared_size, 2, 0},
        {7, RT_PACKET_LOG, true, UINT32_MAX, 1, 1},
        {8, RT_PACKET_LOG, true, UINT32_MAX, 0, 0}, /* Nobody announces it. */
        {7, RT_PACKET_LESSON, true, 0xff, 1, 2},
        {far, RT_PACKET_LOG, true, 0x0f | shared_size, 2, 1},
    };
    in_flight_init(&in_flight);
    in_flight_add(&in_flight, inline_launch_tag(7), 1, 40, NULL);
    in_flight_add(&in_flight, inline_launch_tag(far), 2, 8, NULL);
    assert_drained_as(*directory, packets, sizeof packets / sizeof *packets);
}

static void replays_of_a_graph_are_served_oldest_first(void **directory) {
    const struct logged_packet packets[] = {
        {7, RT_PACKET_LOG, true, 0xffff, 1, 0},      {7, RT_PACKET_LOG, true, 0xffff0000, 1, 1},
        {7, RT_PACKET_LOG, false, UINT32_MAX, 3, 0}, {7, RT_PACKET_LOG, true, UINT32_MAX, 3, 1},
        {7, RT_PACKET_LOG, true, UINT32_MAX, 4, 0},
    };
    in_flight_init(&in_flight);
    for (uint32_t launch = 1; launch <= 4; launch++) {
        in_flight_add(&in_flight, inline_launch_tag(7), launch, RT_WARP_LANES, NULL);
        if (launch == 2)
            in_flight_cancel(&in_flight, inline_launch_tag(7));
    }
    assert_drained_as(*directory, packets, sizeof packets / sizeof *packets);
}

static void number_run(struct repetition *repetition, struct launch_in_flight *launch) {
    (void)repetition;
    launch->id++;
}

static void forget_senders(struct repetition *repetition) {
    repetition->senders = 0;
}

static void a_repeated_kernel_stays_until_its_last_packets_are_drained(void **unused) {
    (void)unused;
    for (int is_ever_empty = 0; is_ever_empty < 2; is_ever_empty++) {
        atomic_bool has_ended = false;
        struct repetition repetition = {number_run, forget_senders, &has_ended};
        in_flight_init(&in_flight);
        in_flight_add(&in_flight, 7, 10, RT_WARP_LANES, NULL);
        in_flight_repeat(&in_flight, 7, &repetition);
        in_flight_add(&in_flight, 7, 20, RT_WARP_LANES, NULL);
        for (uint32_t id = 11; id <= 13; id++) {
            assert_false(in_flight_end_repetitions(&in_flight, 0, CAPACITY, false));
            has_ended = id == 12;
            struct launch_in_flight *run = in_flight_find(&in_flight, 7);
            assert_int_equal(in_flight_find(&in_flight, 7)->id, id);
            assert_int_equal(run->left, RT_WARP_LANES);
            in_flight_remove(&in_flight, run);
        }
        has_ended = true;
        assert_false(in_flight_end_repetitions(&in_flight, CAPACITY - 1, CAPACITY, true));
        assert_true(in_flight_end_repetitions(&in_flight, is_ever_empty ? 0 : CAPACITY, CAPACITY,
                                              !is_ever_empty));
        assert_int_equal(repetition.senders, 0);
        assert_int_equal(in_flight_find(&in_flight, 7)->id, 20);
        in_flight_destroy(&in_flight);
    }
}

static void a_rest_packet_ends_its_launch(void **directory) {
    const struct logged_packet packets[] = {
        {7, RT_PACKET_LESSON, true, UINT32_MAX, 1, 0},
        {7, RT_PACKET_REST, false, 1000 - RT_WARP_LANES, 1, 1},
        {7, RT_PACKET_LOG, true, 1, 2, 0},
    };
    in_flight_init(&in_flight);
    in_flight_add(&in_flight, inline_launch_tag(7), 1, 1000, NULL);
    in_flight_add(&in_flight, inline_launch_tag(7), 2, 1, NULL);
    assert_drained_as(*directory, packets, sizeof packets / sizeof *packets);
}

static void packets_of_launches_that_are_left_out_are_dropped(void **directory) {
    const struct logged_packet packets[] = {
        {7, RT_PACKET_LOG, true, UINT32_MAX},
        {8, RT_PACKET_LOG, true, UINT32_MAX},
        {7, RT_PACKET_LOG, true, 1, 2, 0},
    };
    in_flight_init(&in_flight);
    in_flight.drops_unannounced = true;
    in_flight_add(&in_flight, inline_launch_tag(7), OMITTED_LAUNCH, RT_WARP_LANES, NULL);
    in_flight_add(&in_flight, inline_launch_tag(7), 2, 1, NULL);
    put_logged_packets(packets, COUNT_OF(packets));
    assert_true(output_open(*directory));
    assert_true(drain_stop_at(
        drain_start(pool, CAPACITY, &drained, &in_flight, &(struct tentative_packets){0}),
        COUNT_OF(packets) * RING_ALIGN_WORDS, 0));
    output_close();
    assert_null(in_flight.oldest);
    in_flight_destroy(&in_flight);
    struct expected_packets expected = {&packets[2], 1};
    read_packets(*directory, check_logged_packet, &expected);
    assert_int_equal(expected.seen, 1);
}

static void failed_launches_neither_stall_nor_stay(void **state) {
    (void)state;
    in_flight_init(&in_flight);
    in_flight_add(&in_flight, 1, 1, 1, NULL);
    in_flight_add(&in_flight, 2, 2, 1, NULL);
    in_flight_cancel(&in_flight, 1);
    assert_int_equal(in_flight.head->id, 2);
    assert_true(in_flight_stalled_seconds(&in_flight) >= 0);
    in_flight_remove(&in_flight, in_flight_find(&in_flight, 2));
    assert_true(in_flight_stalled_seconds(&in_flight) < 0);
    in_flight_sweep(&in_flight);
    assert_non_null(in_flight_find(&in_flight, 1));
    in_flight_sweep(&in_flight);
    assert_null(in_flight_find(&in_flight, 1));
    assert_null(in_flight.oldest);
    assert_null(in_flight.newest);
    in_flight_destroy(&in_flight);
}

static void a_cancelled_launch_may_leave_from_any_place_among_those_of_its_tag(void **state) {
    (void)state;
    for (uint32_t cancelled = 1; cancelled <= 3; cancelled++) {
        in_flight_init(&in_flight);
        for (uint32_t id = 1; id <= 3; id++) {
            in_flight_add(&in_flight, 7, id, 1, NULL);
            if (id == cancelled)
                in_flight_cancel(&in_flight, 7);
        }
        in_flight_sweep(&in_flight);
        in_flight_sweep(&in_flight);
        for (uint32_t id = 1; id <= 3; id++) {
            if (id == cancelled)
                continue;
            assert_int_equal(in_flight_find(&in_flight, 7)->id, id);
            in_flight_remove(&in_flight, in_flight_find(&in_flight, 7));
        }
        assert_null(in_flight_find(&in_flight, 7));
        in_flight_destroy(&in_flight);
    }
}

static void *add_launch_soon(void *unused) {
    sleep_microseconds(10000);
    in_flight_add(&in_flight, 1, 1, 1, NULL);
    return unused;
}

/* Otherwise the alarm ends the test. */
static void a_launch_ends_the_wait_for_one(void **state) {
    (void)state;
    const unsigned hour = 3600;
    pthread_t launcher;
    in_flight_init(&in_flight);
    alarm(60);
    in_flight_await(&in_flight, 0.001);
    assert_int_equal(pthread_create(&launcher, NULL, add_launch_soon, NULL), 0);
    in_flight_await(&in_flight, hour);
    pthread_join(launcher, NULL);
    in_flight_await(&in_flight, hour);
    alarm(0);
    assert_int_equal(in_flight.count, 1);
    in_flight_destroy(&in_flight);
}

static void sampled_blocks_are_counted_as_they_are_chosen(void **state) {
    (void)state;
    for (uint64_t step = 0; step < 9; step++)
        for (uint64_t blocks = 0, count = 0; blocks < 50; count += !!rt_is_sampled(blocks++, step))
            assert_int_equal(rt_sampled_blocks(blocks, step), count);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(nothing_is_lost_in_a_full_pool),
        TEST_IN_DIRECTORY(logs_are_numbered_through_their_launch),
        TEST_IN_DIRECTORY(replays_of_a_graph_are_served_oldest_first),
        TEST_IN_DIRECTORY(a_rest_packet_ends_its_launch),
        TEST_IN_DIRECTORY(packets_of_launches_that_are_left_out_are_dropped),
        cmocka_unit_test(failed_launches_neither_stall_nor_stay),
        cmocka_unit_test(a_cancelled_launch_may_leave_from_any_place_among_those_of_its_tag),
        cmocka_unit_test(a_launch_ends_the_wait_for_one),
        cmocka_unit_test(a_repeated_kernel_stays_until_its_last_packets_are_drained),
        cmocka_unit_test(sampled_blocks_are_counted_as_they_are_chosen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
