// Dense routines that copy through a tensor map, which needs Hopper. The comments are as in
// tests/ptx/dependences.cu.
#include <cuda.h>
#include <cuda/ptx>

#define KERNEL extern "C" __global__ void

struct stages {
    int tile;
    uint64_t mbarrier;
    alignas(128) int staged[32];
};

static __device__ __forceinline__ stages &stage(const CUtensorMap &map, int *counter) {
    namespace ptx = cuda::ptx;
    __shared__ stages shared;
    if (threadIdx.x == 0) {
        shared.tile = atomicAdd(counter, 1);
        ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, shared.staged, &map, {0},
                                  &shared.mbarrier);
    }
    __syncthreads();
    while (!ptx::mbarrier_try_wait_parity(&shared.mbarrier, 0))
        continue;
    return shared;
}

// repeats 112m 240w 248w
KERNEL cudnn_generated_dense(const __grid_constant__ CUtensorMap map, int *out, int *counter) {
    stages &shared = stage(map, counter);
    out[shared.tile * 32 + threadIdx.x] = shared.staged[threadIdx.x];
}

// varies 112m 240w 248w
KERNEL cudnn_generated_with_pages(const __grid_constant__ CUtensorMap map, int *out, int *counter) {
    out[stage(map, counter).staged[threadIdx.x]] = 0;
}

// repeats 112m 240w 248w
KERNEL nvjet_with_staged_data(const __grid_constant__ CUtensorMap map, int *out, int *counter) {
    if (stage(map, counter).staged[threadIdx.x])
        out[threadIdx.x] = 0;
}
