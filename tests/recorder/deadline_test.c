/* A kernel that never ends must not keep its program from exiting. */
#include "recorder/abi/state.h"
#include "recorder/transport/drain.h"
#include "support/system.h"
#include "tests/recorder/launches_in_flight.h"
#include "tests/support/unit.h"

enum {
    CAPACITY = 8192,
};

static uint64_t pool[CAPACITY], drained;

/* Until the drain lets go of the pool. */
static void *send_for_ever(void *unused) {
    for (uint64_t at = 0, limit = 0; limit < INT64_MAX; sleep_microseconds(100)) {
        limit = __atomic_load_n(&drained, __ATOMIC_ACQUIRE) + CAPACITY;
        for (size_t i = 0; i < RING_ALIGN_WORDS && at < limit; i++, at++) {
            uint64_t word = i ? 0 : rt_pack(RT_PACKET_HEADER_WORDS, RT_PACKET_WORDS);
            __atomic_store_n(&pool[at % CAPACITY], word | ring_lap_bit(at, CAPACITY),
                             __ATOMIC_RELAXED);
        }
    }
    return unused;
}

static void the_deadline_stops_a_drain_whose_packets_keep_arriving(void **state) {
    (void)state;
    static struct in_flight in_flight;
    in_flight_init(&in_flight);
    in_flight_add(&in_flight, 0, 1, 1, NULL);
    pthread_t kernel;
    assert_int_equal(pthread_create(&kernel, NULL, send_for_ever, NULL), 0);
    double start = seconds_now();
    struct drain *drain =
        drain_start(pool, CAPACITY, &drained, &in_flight, &(struct tentative_packets){0});
    drain_set_deadline(drain, 0.3);
    drain_stop(drain, 60);
    assert_in_range((seconds_now() - start) * 1000, 300, 30000);
    pthread_join(kernel, NULL);
    in_flight_destroy(&in_flight);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_deadline_stops_a_drain_whose_packets_keep_arriving),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
