// Moves a full page into the ring; recorder/transport/drain.c is the other end.
//
// A warp holds ring space only while it copies, never while it waits for the program. Space is
// granted in the order it was reserved, so the oldest reservation always gets through.
#ifndef RACETAPE_DEVICE_RING_CUH
#define RACETAPE_DEVICE_RING_CUH

#include "recorder/device/encoder.h"

DEVICE uint64_t reserve_words(struct device_ring *ring, uint32_t count) {
    uint64_t start = atomicAdd((unsigned long long *)&ring->reserved, count);
    for (;;) {
        uint64_t limit = *(volatile uint64_t *)&ring->known_drained + ring->capacity;
        if (start + count <= limit)
            return start;
        // Only the warp at the front of the queue asks the host.
        if (start <= limit)
            atomicMax((unsigned long long *)&ring->known_drained,
                      *(const volatile uint64_t *)ring->drained);
        else
            __nanosleep(POOL_WAIT_NS);
    }
}

DEVICE void write_ring_word(const struct device_ring *ring, uint64_t position, uint64_t word) {
    ((volatile uint64_t *)ring->words)[position & (ring->capacity - 1)] =
        (word & INT64_MAX) | ring_lap_bit(position, ring->capacity);
}

DEVICE void publish_packet(struct device_ring *ring, uint32_t lanes, const uint64_t *words,
                           uint32_t count) {
    uint32_t footprint = ring_footprint(count);
    uint64_t start = is_leader(lanes) ? reserve_words(ring, footprint) : 0;
    start = value_of_lane(lanes, start, first_lane(lanes));
    volatile uint64_t *pool = ring->words;
    uint64_t capacity = ring->capacity;
#pragma unroll 1
    for (uint32_t i = rank_of_lane(lanes, own_lane()); i < footprint; i += lane_count(lanes))
        pool[(start + i) & (capacity - 1)] =
            (i < count ? words[i] : 0) | ring_lap_bit(start + i, capacity);
    converge(lanes);
}

#endif
