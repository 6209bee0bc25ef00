// Seven launches, with NVTX ranges and the profiler's calls around some of them.
#include <cstdio>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#include <thread>

extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

enum {
    BLOCKS = 16,
    THREADS = 64,
    ITEMS = BLOCKS * THREADS
};

__global__ void fill(int *items) {
    items[blockIdx.x * THREADS + threadIdx.x] = 1;
}

// Reads what fill wrote, which must not count as unwritten when fill is left out.
template <int factor> __global__ void scale(int *items) {
    items[blockIdx.x * THREADS + threadIdx.x] *= factor;
}

__global__ void shared_race(int *results) {
    __shared__ int slots[THREADS];
    slots[threadIdx.x] = threadIdx.x;
    results[blockIdx.x * THREADS + threadIdx.x] = slots[THREADS - 1 - threadIdx.x];
}

// Each block races with its neighbour.
__global__ void global_race(int *results) {
    results[blockIdx.x / 2 * THREADS + threadIdx.x] = blockIdx.x;
}

int main() {
    int *items, *results;
    nvtxRangePushA("setup"); // Before CUDA starts.
    cudaMalloc(&items, ITEMS * sizeof(int));
    cudaMalloc(&results, ITEMS * sizeof(int));
    fill<<<BLOCKS, THREADS>>>(items);
    nvtxRangePop();
    shared_race<<<BLOCKS, THREADS>>>(results);

    nvtxRangePushA("step");
    global_race<<<BLOCKS, THREADS>>>(results);
    std::thread([=] { scale<2><<<BLOCKS, THREADS>>>(items); }).join();
    nvtxRangePop();

    cudaProfilerStart();
    scale<2><<<BLOCKS, THREADS>>>(items);
    scale<3><<<BLOCKS, THREADS>>>(items);
    cudaProfilerStop();
    scale<2><<<BLOCKS, THREADS>>>(items);

    int copy[ITEMS], sum = 0;
    cudaMemcpy(copy, items, sizeof copy, cudaMemcpyDeviceToHost);
    for (int item : copy)
        sum += item;
    printf("%d\n", sum);
    return cudaDeviceSynchronize() != cudaSuccess;
}
