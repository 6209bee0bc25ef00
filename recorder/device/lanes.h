/* What the inline engine's runtime asks of the GPU. The tests supply the same on the CPU, with a
 * coroutine for each lane. */
#ifndef RACETAPE_DEVICE_LANES_H
#define RACETAPE_DEVICE_LANES_H

#include "recorder/device/state.h"
#include "recorder/device/warp.h"

struct thread_place {
    uint32_t block[RT_AXES], grid[RT_AXES];
    uint32_t thread, threads;
    uint64_t launch;
};

DEVICE uint32_t ballot(uint32_t lanes, bool condition);
DEVICE uint64_t from_lane(uint32_t lanes, uint64_t value, unsigned lane);
DEVICE uint32_t lanes_with_same(uint32_t lanes, uint64_t value);
DEVICE unsigned this_lane(void);
DEVICE struct thread_place this_thread(void);
DEVICE uint32_t dynamic_shared_size(void);

/* A log lies in its thread's local memory. */
DEVICE uint64_t read_cell(uint32_t address);

/* It may return what the multiprocessor saw at any time since the launch began, or since `refresh`.
 */
DEVICE uint64_t read_cached(const uint64_t *address);
DEVICE void refresh(void);
DEVICE void write_through(uint64_t *address, uint64_t value);
DEVICE uint64_t fetch_and_add(uint64_t *address, uint64_t value);
DEVICE uint64_t exchange(uint64_t *address, uint64_t value);
DEVICE void pause_for(uint32_t nanoseconds);

/* Called by one lane. Returns their position, once the pool has room. */
DEVICE uint64_t reserve_words(struct device_ring *ring, uint32_t count);

DEVICE uint64_t block_number(const struct thread_place *place) {
    return (uint64_t)(place->block[2] * place->grid[1] + place->block[1]) * place->grid[0] +
           place->block[0];
}

#endif
