/* The calling thread's identity, and warp-wide operations. On the GPU every active lane runs the
 * code. On the CPU one call stands for the whole warp, so that the tests can run the encoder
 * itself. */
#ifndef RACETAPE_DEVICE_WARP_H
#define RACETAPE_DEVICE_WARP_H

#include "racetape/tokens.h"

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__

#define DEVICE static __device__ __forceinline__
#define OUT_OF_LINE static __device__ __noinline__

#define ROLLED _Pragma("unroll 1")
#define UNROLLED _Pragma("unroll")
#define UNROLLED_TWICE _Pragma("unroll 2")
#define ASSERT_ON_CPU(condition)

/* Opens inline PTX whose first instruction runs only if that operand is not 0. */
#define IF(operand) "{.reg .pred holds; setp.ne.u32 holds, " operand ", 0; @holds "

typedef uint64_t per_lane;

DEVICE unsigned own_lane(void) {
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

DEVICE uint64_t own_grid_id(void) {
    uint64_t grid;
    asm("mov.u64 %0, %%gridid;" : "=l"(grid));
    return grid;
}

DEVICE uint32_t own_grid(void) {
    return (uint32_t)own_grid_id();
}

DEVICE uint64_t own_block(void) {
    return (uint64_t)(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

DEVICE uint32_t own_warp(void) {
    return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) / RT_WARP_LANES;
}

DEVICE uint32_t dynamic_shared_size(void) {
    uint32_t bytes;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
    return bytes;
}

DEVICE uint64_t nanoseconds_now(void) {
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

DEVICE unsigned first_lane(uint32_t lanes) {
    return (unsigned)__ffs((int)lanes) - 1;
}

DEVICE unsigned last_lane(uint32_t lanes) {
    return 31 - (unsigned)__clz((int)lanes);
}

DEVICE unsigned lane_count(uint32_t lanes) {
    return (unsigned)__popc(lanes);
}

DEVICE bool is_leader(uint32_t lanes) {
    return own_lane() == first_lane(lanes);
}

DEVICE void converge(uint32_t lanes) {
    __syncwarp(lanes);
}

DEVICE uint64_t value_of_lane(uint32_t lanes, per_lane values, unsigned lane) {
    return __shfl_sync(lanes, values, (int)lane);
}

#define LANE_VALUE(values, lane) (values)
#define FOR_EACH_LANE(lane, lanes) for (unsigned lane = own_lane(), once = 1; once; once = 0)
#define FIND_LANES(found, lane, lanes, condition)                                                  \
    FOR_EACH_LANE (lane, lanes)                                                                    \
    (found) = __ballot_sync(lanes, (condition))

#else

#define DEVICE static inline
#define OUT_OF_LINE static inline

#define ROLLED
#define UNROLLED
#define UNROLLED_TWICE
#define ASSERT_ON_CPU(condition) assert(condition)

typedef const uint64_t *per_lane;

DEVICE unsigned first_lane(uint32_t lanes) {
    return (unsigned)__builtin_ctz(lanes);
}

DEVICE unsigned last_lane(uint32_t lanes) {
    return 31 - (unsigned)__builtin_clz(lanes);
}

DEVICE unsigned lane_count(uint32_t lanes) {
    return (unsigned)__builtin_popcount(lanes);
}

DEVICE bool is_leader(uint32_t lanes) {
    return lanes != 0;
}

DEVICE void converge(uint32_t lanes) {
    (void)lanes;
}

DEVICE uint64_t value_of_lane(uint32_t lanes, per_lane values, unsigned lane) {
    (void)lanes;
    return values[lane];
}

#define LANE_VALUE(values, lane) (values)[lane]
#define FOR_EACH_LANE(lane, lanes)                                                                 \
    for (unsigned lane = 0; (lane) < 32; (lane)++)                                                 \
        if ((lanes) >> (lane)&1)
/* `found` must start at zero. */
#define FIND_LANES(found, lane, lanes, condition)                                                  \
    FOR_EACH_LANE (lane, lanes)                                                                    \
    (found) |= (uint32_t)(condition) << (lane)

#endif

DEVICE unsigned rank_of_lane(uint32_t lanes, unsigned lane) {
    return lane_count(lanes & ((1U << lane) - 1));
}

#endif
