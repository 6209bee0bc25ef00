// Programs that would hang or compute something else if the recorder got in their way.
//   ./pressure NAME      prints a result that is the same on every run
#include "check.cuh"

#include <atomic>
#include <cooperative_groups.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <thread>
#include <unistd.h>
#include <vector>

constexpr unsigned threads = 256;

__device__ unsigned mix(unsigned value) {
    value = (value ^ value >> 15) * 2246822519u;
    return value ^ value >> 13;
}

// Irregular reads, which do not fold, between barriers.
__global__ void barriers(unsigned *data, int rounds) {
    __shared__ unsigned tile[threads];
    unsigned at = blockIdx.x * threads + threadIdx.x, value = at;
    for (int round = 0; round < rounds; round++) {
        tile[threadIdx.x] = value;
        __syncthreads();
        value = mix(value + tile[mix(value) % threads]);
        __syncthreads();
    }
    data[at] = value;
}

__global__ void grid_sync(unsigned *data, int rounds) {
    unsigned count = gridDim.x * threads, at = blockIdx.x * threads + threadIdx.x, value = at;
    for (int round = 0; round < rounds; round++) {
        data[at] = value;
        cooperative_groups::this_grid().sync();
        value = mix(value + data[mix(value) % count]);
        cooperative_groups::this_grid().sync();
    }
    data[at] = value;
}

// Two lanes of one warp in each block compete, and the holder fills pages.
__global__ void spin_lock(unsigned *data, int rounds) {
    if (threadIdx.x >= 2)
        return;
    while (atomicCAS(&data[0], 0, 1) != 0)
        continue;
    __threadfence();
    for (int round = 0; round < rounds; round++)
        ((volatile unsigned *)data)[1 + mix(blockIdx.x + round) % 1000] += threadIdx.x + 1;
    __threadfence();
    atomicExch(&data[0], 0);
}

// Parts of each warp run apart, and leave at different times.
__global__ void divergent(unsigned *data, int rounds) {
    __shared__ unsigned own[threads][4];
    unsigned at = blockIdx.x * threads + threadIdx.x, value = at;
    volatile unsigned *cells = own[threadIdx.x];
    for (int i = 0; i < 4; i++)
        cells[i] = i;
    for (int round = 0; round < rounds; round++) {
        value = mix(value + round);
        if (value % 3 == 0) {
            cells[value / 3 % 4] = value;
            __nanosleep(value % 200);
        } else if (value % 16 == 1) {
            data[at] = value;
            return;
        } else {
            value += cells[value / 7 % 4];
        }
    }
    data[at] = value;
}

// The inline engine leaves a module with recursion to the binary one.
#ifdef RECURSIVE
constexpr int kLevelStep = 0;
#else
constexpr int kLevelStep = 1;
#endif

template <int Level = 5>
__device__ __noinline__ unsigned descend(const unsigned *above, unsigned depth) {
    unsigned own[4] = {depth, 1, 2, 3};
    if constexpr (Level > 0)
        return depth ? descend<Level - kLevelStep>(own + depth % 4, depth - 1) + *above : 0;
    return 0;
}

// Generic addresses, of local, shared and global memory, from parts of a warp.
__global__ void generic(unsigned *data) {
    __shared__ __half counts[7];
    if (threadIdx.x < 7)
        counts[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&counts[threadIdx.x % 7], __half(1));
    atomicAdd((__half *)(data + 1) + threadIdx.x % 5, __half(0));
    __syncthreads();
    data[4 + threadIdx.x] += descend(data, threadIdx.x % 5) + (unsigned)counts[1];
}

// Two of these, on two streams, take turns; the host gives the first one.
__global__ void take_turns(volatile unsigned *turn, unsigned *data, unsigned own) {
    for (unsigned next = own; next < 20; next += 2) {
        while (*turn != next)
            continue;
        data[next] = mix(next);
        *turn = next + 1;
    }
}

static void handshake(unsigned *data) {
    unsigned *turn;
    CHECK(cudaMallocHost(&turn, sizeof *turn));
    *turn = 0;
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams)
        CHECK(cudaStreamCreate(&stream));
    for (unsigned i = 0; i < 2; i++)
        take_turns<<<1, 1, 0, streams[i]>>>(turn, data, i + 1);
    *(volatile unsigned *)turn = 1;
}

template <int N> __global__ void unused_so_far(unsigned *data) {
    *data = N;
}

// Asking for a kernel's attributes loads it.
template <int N> static void load_kernels() {
    cudaFuncAttributes attributes;
    CHECK(cudaFuncGetAttributes(&attributes, unused_so_far<N>));
    if constexpr (N > 0)
        load_kernels<N - 1>();
}

static void disturb(const std::atomic<bool> *done) {
    static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                              ".visible .entry nothing() { ret; }";
    load_kernels<8>();
    do {
        void *memory;
        cudaLibrary_t library;
        cudaKernel_t kernel;
        CHECK(cudaMalloc(&memory, 1 << 22));
        CHECK(cudaLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
        CHECK(cudaLibraryGetKernel(&kernel, library, "nothing"));
        CHECK(cudaLaunchKernel((void *)kernel, 1, 1, nullptr, 0, cudaStreamPerThread));
        CHECK(cudaFree(memory));
        CHECK(cudaLibraryUnload(library));
    } while (!*done);
}

// As many blocks as the GPU can hold at once.
static void launch_full_grid(void (*kernel)(unsigned *, int), unsigned *data, int rounds) {
    int processors, blocks;
    CHECK(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, 0));
    void *arguments[] = {&data, &rounds};
    CHECK(cudaLaunchCooperativeKernel((void *)kernel, processors * blocks, threads, arguments));
}

int main(int argc, char **argv) {
    auto is = [&](const char *name) { return argc == 2 && strcmp(argv[1], name) == 0; };
    std::vector<unsigned> result(1 << 21);
    unsigned *data;
    CHECK(cudaMalloc(&data, result.size() * sizeof *data));
    CHECK(cudaMemset(data, 0, result.size() * sizeof *data));
    if (is("barriers") || is("abort") || is("reset")) {
        launch_full_grid(barriers, data, 30);
    } else if (is("grid_sync")) {
        launch_full_grid(grid_sync, data, 10);
    } else if (is("spin_lock")) {
        spin_lock<<<200, threads>>>(data, 100);
    } else if (is("divergent")) {
        launch_full_grid(divergent, data, 30);
    } else if (is("generic")) {
        for (int i = 0; i < 300; i++)
            generic<<<1, threads>>>(data);
    } else if (is("handshake")) {
        handshake(data);
    } else if (is("other_thread")) {
        std::atomic<bool> done{false};
        std::thread other(disturb, &done);
        for (int i = 0; i < 5; i++)
            launch_full_grid(barriers, data, 20);
        CHECK(cudaDeviceSynchronize());
        done = true;
        other.join();
    } else {
        return 2;
    }
    CHECK(cudaMemcpy(result.data(), data, result.size() * sizeof *data, cudaMemcpyDeviceToHost));
    unsigned long long digest = 0;
    for (unsigned value : result)
        digest = digest * 1000003 + value;
    printf("%016llx\n", digest);
    fflush(stdout);
    if (is("abort"))
        abort();
    if (is("reset")) {
        CHECK(cudaDeviceReset());
        CHECK(cudaMalloc(&data, result.size() * sizeof *data));
        launch_full_grid(barriers, data, 3); // Nothing waits for this one.
    }
}
