/* The drain against threads that stand in for warps, in a pool that holds two full pages. */
#include "racetape/events.h"
#include "racetape/reader.h"
#include "recorder/device/state.h"
#include "recorder/inject/drain.h"
#include "recorder/inject/output.h"
#include "support/system.h"
#include "tests/support/unit.h"

#include <stdlib.h>

enum {
    CAPACITY = 2 * PAGE_WORDS,
    WARPS = 4,
    PACKETS = 600,
    SERIAL = 5,
};

static uint64_t pool[CAPACITY];
static uint64_t drained;
static atomic_uint_fast64_t reserved;

static uint32_t length_of(uint64_t warp, uint64_t sequence) {
    return RT_PACKET_HEADER_WORDS + (uint32_t)((sequence * 37 + warp) % (PAGE_WORDS - 1));
}

/* Each warp is a launch of its own. It writes every other packet backwards: the bus keeps no order.
 */
static void *publish(void *argument) {
    uint64_t warp = *(const uint64_t *)argument;
    for (uint64_t sequence = 0; sequence < PACKETS; sequence++) {
        uint32_t count = length_of(warp, sequence);
        uint64_t words[PAGE_WORDS] = {flight_name(SERIAL, warp) | rt_pack(count, RT_PACKET_WORDS) |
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

static void check_packets(struct rt_cursor cursor, uint32_t counts[WARPS + 1]) {
    for (struct rt_packet packet; rt_next_packet(&cursor, &packet) == RT_OK;) {
        assert_in_range(packet.launch, 0, WARPS);
        assert_int_equal(packet.sequence, counts[packet.launch]++);
        assert_int_equal(packet.word_count, length_of(packet.launch, packet.sequence));
        for (uint32_t i = RT_PACKET_HEADER_WORDS; i < packet.word_count; i++)
            assert_int_equal(packet.words[i], packet.sequence * i);
    }
}

static void nothing_is_lost_in_a_full_pool(void **directory) {
    static struct flights flights;
    flights_init(&flights);
    assert_true(output_open(*directory));
    struct drain *drain = drain_start(pool, CAPACITY, &drained, &flights);
    pthread_t threads[WARPS + 1];
    uint64_t warps[WARPS + 1];
    for (uint32_t warp = 0; warp <= WARPS; warp++) {
        warps[warp] = warp;
        if (warp > 0) /* Nobody announces the first. */
            flights_add(&flights, flight_name(SERIAL, warp), warp, 1);
        assert_int_equal(pthread_create(&threads[warp], NULL, publish, &warps[warp]), 0);
    }
    flights_add(&flights, flight_name(SERIAL + 1, 0), 9, 1);
    flights_cancel(&flights, flight_name(SERIAL + 1, 0));
    for (size_t warp = 0; warp <= WARPS; warp++)
        pthread_join(threads[warp], NULL);
    drain_stop(drain, 0);
    output_close();
    assert_int_equal(flights.count, 0);
    assert_true(drained == INT64_MAX);
    flights_destroy(&flights);

    struct rt_trace *trace = NULL;
    assert_int_equal(rt_trace_open(*directory, &trace), RT_OK);
    uint32_t counts[WARPS + 1] = {0};
    const struct rt_part *part = trace->parts;
    for (const struct rt_chunk *chunk = part->chunks; chunk->kind == RT_CHUNK_PACKETS; chunk++) {
        uint8_t *content = malloc(chunk->size);
        assert_int_equal(rt_read_chunk(trace, part, chunk, content), RT_OK);
        check_packets((struct rt_cursor){content, content + chunk->size}, counts);
        free(content);
    }
    for (size_t warp = 0; warp <= WARPS; warp++)
        assert_int_equal(counts[warp], PACKETS);
    rt_trace_close(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST_IN_DIRECTORY(nothing_is_lost_in_a_full_pool)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
