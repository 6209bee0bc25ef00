// Correct uses of the synchronisation in libcu++ and cooperative groups.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/latch>
#include <cuda/pipeline>
#include <cuda/semaphore>

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;
constexpr int blocks = 6, threads = 128, rounds = 5, cells = blocks * threads * rounds;
using block_barrier = cuda::barrier<cuda::thread_scope_block>;

__device__ int own_cell() {
    return blockIdx.x * threads + threadIdx.x;
}

__global__ void wide_tiles(const int *in, int *out) {
    __shared__ cg::block_tile_memory<threads> memory;
    __shared__ int box[threads];
    auto tile = cg::tiled_partition<64>(cg::this_thread_block(memory));
    int value = in[own_cell()];
    for (int round = 0; round < rounds; round++) {
        box[threadIdx.x] = value;
        tile.sync();
        value += box[threadIdx.x ^ 32];
        tile.sync();
    }
    out[own_cell()] = value;
}

__global__ void group_copies(const int *in, int *out) {
    __shared__ alignas(16) int tile[threads];
    auto block = cg::this_thread_block();
    for (int round = 0; round < rounds; round++) {
        cg::memcpy_async(block, tile, in + round * threads, sizeof tile);
        cg::wait(block);
        out[own_cell()] = tile[threads - 1 - threadIdx.x];
        block.sync();
    }
}

template <size_t alignment> __global__ void barrier_copies(const int *in, int *out) {
    __shared__ alignas(16) int tile[threads];
    __shared__ block_barrier barrier;
    auto block = cg::this_thread_block();
    if (threadIdx.x == 0)
        init(&barrier, threads);
    block.sync();
    for (int round = 0; round < rounds; round++) {
        cuda::memcpy_async(block, tile, in + round * threads,
                           cuda::aligned_size_t<alignment>(sizeof tile), barrier);
        barrier.arrive_and_wait();
        out[own_cell()] = tile[threads - 1 - threadIdx.x];
        barrier.arrive_and_wait();
    }
}

__global__ void warps_drop_out(const int *, int *out) {
    __shared__ int box[threads];
    __shared__ block_barrier barrier;
    if (threadIdx.x == 0)
        init(&barrier, threads);
    __syncthreads();
    for (int active = threads; active > 32; active -= 32) {
        box[threadIdx.x] = active;
        barrier.arrive_and_wait();
        out[own_cell()] = box[active - 1 - threadIdx.x];
        if (threadIdx.x >= active - 32)
            return barrier.arrive_and_drop();
        barrier.arrive_and_wait();
    }
}

__global__ void staged_pipeline(const int *in, int *out) {
    __shared__ alignas(16) int tiles[2][threads];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto block = cg::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &state);
    for (int round = 0, fetched = 0; round < rounds; round++) {
        for (; fetched < rounds && fetched < round + 2; fetched++) {
            pipeline.producer_acquire();
            cuda::memcpy_async(block, tiles[fetched % 2], in + fetched * threads, sizeof *tiles,
                               pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        out[own_cell()] = tiles[round % 2][threads - 1 - threadIdx.x];
        pipeline.consumer_release();
    }
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> semaphore(1);

__global__ void take_semaphore(const int *, int *out) {
    if (threadIdx.x % 16 != 0)
        return;
    semaphore.acquire();
    *out += 1;
    semaphore.release();
}

using device_latch = cuda::latch<cuda::thread_scope_device>;
__device__ device_latch *latch;

__global__ void make_latch(const int *, int *out) {
    if (own_cell() == 0)
        latch = new (out + cells / 2) device_latch(blocks * threads);
}

__global__ void meet_at_latch(const int *, int *out) {
    out[own_cell()] = 1;
    latch->arrive_and_wait();
    out[blocks * threads + own_cell()] = out[blocks * threads - 1 - own_cell()];
}

__device__ int turn;

__global__ void wait_for_turn(const int *, int *out) {
    cuda::atomic_ref<int, cuda::thread_scope_device> now(turn);
    for (int seen; threadIdx.x == 0 && (seen = now.load(cuda::memory_order_acquire)) != blockIdx.x;)
        now.wait(seen);
    __syncthreads();
    out[threadIdx.x] += 1;
    __syncthreads();
    if (threadIdx.x == 0) {
        now.fetch_add(1, cuda::memory_order_release);
        now.notify_all();
    }
}

__global__ void grid_rounds(const int *, int *out) {
    auto grid = cg::this_grid();
    for (int round = 0; round < rounds; round++) {
        int value = out[blocks * threads - 1 - own_cell()];
        grid.sync();
        out[own_cell()] = value + 1;
        grid.sync();
    }
}

int main() {
    int *in, *out;
    cudaMalloc(&in, cells * sizeof *in);
    cudaMalloc(&out, cells * sizeof *out);
    cudaMemset(in, 0, cells * sizeof *in);
    cudaMemset(out, 0, cells * sizeof *out);
    void *arguments[] = {&in, &out};
    for (auto kernel :
         {wide_tiles, group_copies, barrier_copies<4>, barrier_copies<16>, warps_drop_out,
          staged_pipeline, take_semaphore, make_latch, meet_at_latch, wait_for_turn, grid_rounds})
        cudaLaunchCooperativeKernel(kernel, blocks, threads, arguments);
    return cudaDeviceSynchronize();
}
