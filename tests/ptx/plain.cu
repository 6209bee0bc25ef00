// Each kernel's name begins with what judge says of it.
#include <cassert>
#include <cstdio>
#include <cuda/atomic>
#include <cuda_pipeline.h>
#include <mma.h>

#define KERNEL(name) extern "C" __global__ void name(int *data, int n)
__shared__ int tile[64];

KERNEL(plain_tiles) {
    for (int i = 0; i < n; i++) {
        tile[threadIdx.x] = data[i + threadIdx.x];
        __syncthreads();
        data[i] = tile[63 - threadIdx.x];
        __syncwarp();
    }
}

KERNEL(plain_atomics) {
    data[atomicAdd(&data[threadIdx.x], 1)] = n;
}

KERNEL(plain_copy) {
    __pipeline_memcpy_async(&tile[threadIdx.x], &data[threadIdx.x], sizeof *data);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    printf("%d", tile[n]);
}

KERNEL(changed_to_one_atomic) {
    atomicAdd(data, 1);
}

KERNEL(other_atomic_sizes) {
    atomicAdd(&data[threadIdx.x], 1);
    atomicAdd((unsigned long long *)data + threadIdx.x, 1);
}

KERNEL(other_shuffle) {
    *data = __shfl_down_sync(~0u, data[threadIdx.x], 1);
}

KERNEL(other_fence) {
    data[0] = 1;
    __threadfence();
    data[1] = 1;
}

KERNEL(other_volatile) {
    *data = ((volatile int *)tile)[n];
}

KERNEL(other_release) {
    cuda::atomic_ref<int>(data[threadIdx.x]).exchange(n, cuda::memory_order_release);
}

KERNEL(other_arrival) {
    asm volatile("bar.arrive 1, 64;");
}

KERNEL(other_grid_wait) {
    cudaGridDependencySynchronize();
    *data = n;
}

KERNEL(other_local_array) {
    int own[64] = {};
    own[data[0]] = 1;
    *data = own[n];
}

KERNEL(other_assertion) {
    assert(n);
}

KERNEL(changed_to_strong_load) {
    data[threadIdx.x] = __ldcg(&data[n]);
}

KERNEL(changed_to_strong_store) {
    __stwt(&data[n], threadIdx.x);
}

KERNEL(other_short_atomic) {
    atomicCAS((unsigned short *)data + threadIdx.x, (unsigned short)0, (unsigned short)n);
}

KERNEL(other_half_atomic) {
    asm volatile("red.add.noftz.f16 [%0], %1;" ::"l"((short *)data + threadIdx.x), "h"((short)n));
}

// In machine code, each lane stores its own elements.
KERNEL(other_matrix_tile) {
    using namespace nvcuda::wmma;
    __shared__ __align__(32) int sums[256];
    fragment<accumulator, 16, 16, 16, int> all;
    fill_fragment(all, n + threadIdx.x);
    store_matrix_sync(sums, all, 16, mem_row_major);
    data[threadIdx.x] = sums[threadIdx.x];
}

KERNEL(other_short_copy) {
    __pipeline_memcpy_async(&tile[4 * threadIdx.x], &data[4 * threadIdx.x], 16, 8);
}

// ptxas makes a predicate of the size, and the binary engine then checks more bytes.
KERNEL(other_optional_copy) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(16 * threadIdx.x),
                 "l"(data + 4 * threadIdx.x), "r"(threadIdx.x < n ? 16 : 0));
}

__device__ int first, second;
KERNEL(other_discarded_load) {
    data[threadIdx.x] = *(threadIdx.x < n ? &first : &second);
}

KERNEL(other_discarded_shared_load) {
    __shared__ int low, high;
    low = data[0];
    high = data[1];
    __syncthreads();
    data[threadIdx.x] = *(threadIdx.x < n ? &low : &high);
}

__constant__ int weights[32], biases[32];
KERNEL(plain_constants) {
    data[threadIdx.x] = weights[3] + biases[20] * threadIdx.x;
}

// In machine code, the index starts in the first half of the weights.
KERNEL(other_constant_index) {
    data[threadIdx.x] = biases[((char *)data)[threadIdx.x] - 30];
}

// The binary engine takes these two for reads of global memory.
KERNEL(other_generic_constant) {
    data[64 + threadIdx.x] = (n ? weights : data)[threadIdx.x];
}

struct row {
    int cells[32];
};
extern "C" __global__ void other_generic_argument(const __grid_constant__ row row, int *data) {
    data[64 + threadIdx.x] = (*data ? row.cells : data)[threadIdx.x];
}

// In machine code, it has the scope of the device.
KERNEL(other_cluster_scope) {
    asm volatile("red.relaxed.cluster.global.add.u32 [%0], 1;" ::"l"(data + threadIdx.x));
}

// The binary engine takes any atomic in shared memory to have the scope of the cluster.
KERNEL(other_peer_atomic) {
    atomicAdd_block((int *)__cluster_map_shared_rank(tile + threadIdx.x, n), *data);
}

KERNEL(plain_dynamic_array) {
    __shared__ int three[3];
    extern __shared__ int rest[];
    three[threadIdx.x] = rest[threadIdx.x] = threadIdx.x;
    __syncthreads();
    data[threadIdx.x] = three[n] + rest[n];
}

// Since another kernel has a dynamic array, this one gets room for a fourth element.
KERNEL(changed_by_padding) {
    __shared__ int three[3];
    three[threadIdx.x] = threadIdx.x;
    __syncthreads();
    data[threadIdx.x] = three[n];
}

KERNEL(plain_one_value) {
    if (data[threadIdx.x])
        data[n] = 1;
    if (data[threadIdx.x + 32])
        data[n + 1] = n;
}

// Only the PTX shows that all threads store one value.
KERNEL(changed_one_value) {
    if (data[threadIdx.x])
        *data = n / 2;
}

KERNEL(changed_one_float) {
    if (data[threadIdx.x])
        *(float *)data = 0.5f * n;
}

// ptxas joins the first two stores, so that the first and the third seem to differ.
KERNEL(changed_by_joined_stores) {
    __shared__ __align__(8) int pair[2];
    if (threadIdx.x == 0)
        asm volatile("st.shared.u32 [%0], 1;\nst.shared.u32 [%0+4], 2;" ::"l"(
            __cvta_generic_to_shared(pair)));
    if (data[threadIdx.x])
        pair[0] = 1;
    __syncthreads();
    data[threadIdx.x] = pair[n];
}

// ptxas puts a warp's synchronisation before the second store, which races with the first.
KERNEL(changed_by_early_warp_sync) {
    tile[threadIdx.x] = data[threadIdx.x];
    if (threadIdx.x < n) {
        tile[threadIdx.x ^ 1] += 1;
        __syncthreads();
        data[threadIdx.x] = tile[threadIdx.x + 32] / n;
    }
    data[threadIdx.x + 64] = 1;
}

// ptxas moves each of these loads across the barrier.
KERNEL(changed_by_early_load) {
    data[threadIdx.x] = n + threadIdx.x;
    __syncthreads();
    data[64 + threadIdx.x] = __ldg(&data[63 - threadIdx.x]);
}

KERNEL(changed_by_late_load) {
    int old = __ldg(data + 63 - threadIdx.x);
    __syncthreads();
    data[threadIdx.x] = n + threadIdx.x;
    __syncthreads();
    data[64 + threadIdx.x] = old;
}

// The load may read what its own thread has stored, but ptxas puts it first.
KERNEL(changed_by_load_before_store) {
    data[threadIdx.x] = threadIdx.x;
    data[64 + threadIdx.x] = __ldg(data + threadIdx.x + n);
}

KERNEL(plain_load_before_store) {
    data[threadIdx.x] = __ldg(data + threadIdx.x + n);
}

KERNEL(changed_to_poll) {
    if (threadIdx.x == 32)
        tile[0] = 1;
    for (int seen = 0; !seen; __nanosleep(20))
        asm volatile("ld.shared.b32 %0, [tile];" : "=r"(seen)::"memory");
}

// ptxas drops the loop.
KERNEL(changed_by_dropped_load) {
    if (threadIdx.x == 32)
        tile[0] = 1;
    while (!tile[0])
        asm volatile("" ::: "memory");
    data[threadIdx.x] = 1;
}

// The loads that it adds for the atomic must not make up for those.
KERNEL(changed_by_dropped_and_added_loads) {
    if (threadIdx.x == 32)
        tile[0] = 1;
    while (!tile[0])
        asm volatile("" ::: "memory");
    atomicAdd((double *)tile + 1 + threadIdx.x, 1.0);
}

KERNEL(changed_by_dropped_and_widened_loads) {
    __shared__ __align__(16) int cells[16];
    cells[threadIdx.x] = threadIdx.x;
    __syncthreads();
    if (threadIdx.x == 32)
        tile[0] = 1;
    while (!tile[0])
        asm volatile("" ::: "memory");
    data[threadIdx.x] = cells[0] + cells[2] + cells[3] + cells[4] + cells[6] + cells[7] + cells[8] +
                        cells[10] + cells[11];
}

// ptxas joins the two, and half of such a load may be padding that nothing has written.
KERNEL(changed_by_joined_loads) {
    int low, high;
    asm("ld.global.u32 %0, [%2];\nld.global.u32 %1, [%2+4];"
        : "=r"(low), "=r"(high)
        : "l"((size_t)data & ~15ul));
    data[threadIdx.x + 2] = low * threadIdx.x + high;
}

// Its name is an opcode too.
KERNEL(trap) {
    __trap();
}
