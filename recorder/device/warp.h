/* Warp-wide operations. On the GPU every active lane runs the code; on the CPU one call stands for
 * the whole warp, so that the tests can run the encoder itself. */
#ifndef RACETAPE_DEVICE_WARP_H
#define RACETAPE_DEVICE_WARP_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__

#define DEVICE static __device__ __forceinline__
#define OUT_OF_LINE static __device__ __noinline__

#define ROLLED _Pragma("unroll 1")
#define UNROLLED _Pragma("unroll")
#define UNROLLED_TWICE _Pragma("unroll 2")

typedef uint64_t per_lane;

DEVICE unsigned own_lane(void) {
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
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

DEVICE bool leads(uint32_t lanes) {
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

DEVICE bool leads(uint32_t lanes) {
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
