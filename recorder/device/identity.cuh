// Which launch, block and warp the calling thread belongs to.
#ifndef RACETAPE_DEVICE_IDENTITY_CUH
#define RACETAPE_DEVICE_IDENTITY_CUH

#include "recorder/abi/state.h"
#include "recorder/device/warp.h"

DEVICE uint32_t own_grid(void) {
    uint64_t grid;
    asm("mov.u64 %0, %%gridid;" : "=l"(grid));
    return (uint32_t)grid;
}

DEVICE uint64_t own_block(void) {
    return (uint64_t)(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

DEVICE uint32_t own_warp(void) {
    return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) / RT_WARP_LANES;
}

#endif
