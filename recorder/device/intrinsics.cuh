// Defines the operations of intrinsics.h on the GPU.
#ifndef RACETAPE_DEVICE_INTRINSICS_CUH
#define RACETAPE_DEVICE_INTRINSICS_CUH

#include "recorder/device/intrinsics.h"

// The host sets it when the module loads. Until then, nothing is recorded.
extern "C" __constant__ struct device_state *racetape_state;

DEVICE struct device_state *own_state(void) {
    return racetape_state;
}

DEVICE uint32_t ballot(uint32_t lanes, bool condition) {
    return __ballot_sync(lanes, condition);
}

DEVICE uint64_t from_lane(uint32_t lanes, uint64_t value, unsigned lane) {
    return __shfl_sync(lanes, value, (int)lane);
}

DEVICE uint32_t word_from_lane(uint32_t lanes, uint32_t value, unsigned lane) {
    return __shfl_sync(lanes, value, (int)lane);
}

DEVICE uint32_t lanes_with_same(uint32_t lanes, uint64_t value) {
    return __match_any_sync(lanes, value);
}

// nvcc would widen the factors first.
DEVICE uint64_t multiply_add(int32_t a, int32_t b, uint64_t added) {
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(added) : "r"(a), "r"(b));
    return added;
}

DEVICE unsigned this_lane(void) {
    return own_lane();
}

DEVICE struct thread_place this_thread(void) {
    uint64_t launch = own_grid_id();
    return {{blockIdx.x, blockIdx.y, blockIdx.z},
            {gridDim.x, gridDim.y, gridDim.z},
            (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x,
            blockDim.x * blockDim.y * blockDim.z,
            launch};
}

DEVICE uint64_t read_cell(uint32_t address) {
    uint64_t cell;
    asm volatile("ld.local.u64 %0, [%1];" : "=l"(cell) : "r"(address));
    return cell;
}

DEVICE void write_cell(uint32_t address, uint64_t value) {
    asm volatile("st.local.u64 [%0], %1;" ::"r"(address), "l"(value));
}

DEVICE void write_if(bool condition, uint64_t *address, uint64_t value) {
    asm volatile(IF("%2") "st.volatile.global.u64 [%0], %1;}" ::"l"(address), "l"(value),
                 "r"(+condition));
}

DEVICE uint64_t fetch_and_add_if(bool condition, uint64_t *address, uint64_t value) {
    uint64_t old = 0;
    asm volatile(IF("%3") "atom.global.add.u64 %0, [%1], %2;}"
                 : "+l"(old)
                 : "l"(address), "l"(value), "r"(+condition));
    return old;
}

DEVICE uint64_t exchange_if(bool condition, uint64_t *address, uint64_t value) {
    uint64_t old = 0;
    asm volatile(IF("%3") "atom.global.exch.b64 %0, [%1], %2;}"
                 : "+l"(old)
                 : "l"(address), "l"(value), "r"(+condition));
    return old;
}

DEVICE void raise_if(bool condition, uint64_t *address, uint64_t value) {
    asm volatile(IF("%2") "red.global.max.u64 [%0], %1;}" ::"l"(address), "l"(value),
                 "r"(+condition));
}

DEVICE uint64_t read_cached(const uint64_t *address) {
    uint64_t value;
    asm volatile("ld.global.ca.u64 %0, [%1];" : "=l"(value) : "l"(address));
    return value;
}

DEVICE struct predicted_cell read_predicted_cell(const struct predicted_cell *cell) {
    struct predicted_cell predicted;
    asm volatile("ld.global.ca.v2.u64 {%0, %1}, [%2];"
                 : "=l"(predicted.origin), "=l"(predicted.steps)
                 : "l"(cell));
    return predicted;
}

DEVICE uint64_t *ring_words(const struct device_ring *ring) {
    return (uint64_t *)read_cached((const uint64_t *)&ring->words);
}

DEVICE uint64_t read_fresh(const uint64_t *address) {
    uint64_t value;
    asm volatile("ld.volatile.global.u64 %0, [%1];" : "=l"(value) : "l"(address));
    return value;
}

DEVICE void fence_device(void) {
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
}

DEVICE void pause_for(uint32_t nanoseconds) {
    __nanosleep(nanoseconds);
}

#endif
