/* The operations that the inline engine's runtime needs of the GPU. intrinsics.cuh defines them
 * there, and the tests define them on the CPU, with a coroutine for each lane. */
#ifndef RACETAPE_DEVICE_INTRINSICS_H
#define RACETAPE_DEVICE_INTRINSICS_H

#include "recorder/abi/state.h"
#include "recorder/device/warp.h"

enum {
    CELL_BYTES = 8,
    STAGE_BYTES = 256,
};

struct thread_place {
    uint32_t block[RT_AXES], grid[RT_AXES];
    uint32_t thread, threads;
    uint64_t launch;
};

DEVICE uint32_t ballot(uint32_t lanes, bool condition);
DEVICE uint64_t from_lane(uint32_t lanes, uint64_t value, unsigned lane);
DEVICE uint32_t word_from_lane(uint32_t lanes, uint32_t value, unsigned lane);
DEVICE uint32_t lanes_with_same(uint32_t lanes, uint64_t value);
DEVICE uint64_t multiply_add(int32_t a, int32_t b, uint64_t added);
DEVICE unsigned this_lane(void);
DEVICE struct thread_place this_thread(void);
DEVICE uint32_t dynamic_shared_size(void);

/* These two address the thread's local memory. There the includer's DECLARE_STAGE(address) sets
 * aside STAGE_BYTES, in which a whole warp builds a packet. */
DEVICE uint64_t read_cell(uint32_t address);
DEVICE void write_cell(uint32_t address, uint64_t value);

/* Where their condition is false, these do nothing and return 0. */
DEVICE void write_if(bool condition, uint64_t *address, uint64_t value);
DEVICE uint64_t fetch_and_add_if(bool condition, uint64_t *address, uint64_t value);
DEVICE uint64_t exchange_if(bool condition, uint64_t *address, uint64_t value);
DEVICE void raise_if(bool condition, uint64_t *address, uint64_t value);

/* It may return any value that the multiprocessor has seen since the launch began, or since the
 * last `fence_device`. */
DEVICE uint64_t read_cached(const uint64_t *address);
DEVICE struct predicted_cell read_predicted_cell(const struct predicted_cell *cell);
DEVICE uint64_t *ring_words(const struct device_ring *ring);
DEVICE uint64_t read_fresh(const uint64_t *address);
DEVICE void fence_device(void);
DEVICE void pause_for(uint32_t nanoseconds);

DEVICE bool is_first(uint32_t lanes) {
    return this_lane() == first_lane(lanes);
}

/* Once for all lanes, which all get the old value. */
DEVICE uint64_t add_together(uint32_t lanes, uint64_t *address, uint64_t value) {
    return from_lane(lanes, fetch_and_add_if(is_first(lanes), address, value), first_lane(lanes));
}

DEVICE uint64_t block_number(const struct thread_place *place) {
    return (uint64_t)(place->block[2] * place->grid[1] + place->block[1]) * place->grid[0] +
           place->block[0];
}

#endif
