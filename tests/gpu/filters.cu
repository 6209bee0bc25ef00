// filters stream|graph|threads: twelve launches, in which two kernels of one module alternate.
// The one named racy has a race in each space, which leaves the printed result alone.
#include "check.cuh"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

constexpr int blocks = 21, threads = 96, rounds = 6;
constexpr int shared_bytes = 50 << 10; // More than a kernel gets without asking.

__device__ unsigned calls; // One variable serves all bodies.

__device__ __noinline__ void stir(unsigned *value, unsigned with) {
    *value = *value * 31 + with;
}

extern "C" __global__ void tidy(unsigned *data) {
    extern __shared__ unsigned dynamic[];
    dynamic[shared_bytes / 4 - 1 - threadIdx.x] = data[blockIdx.x * threads + threadIdx.x];
    __syncthreads();
    stir(&data[blockIdx.x * threads + threadIdx.x],
         dynamic[shared_bytes / 4 - threads + threadIdx.x]);
    if (threadIdx.x == 0)
        atomicAdd(&calls, 1);
}

extern "C" __global__ void racy(unsigned *data, unsigned *ignored) {
    __shared__ unsigned tile[threads];
    tile[threadIdx.x] = threadIdx.x;
    stir(&data[blockIdx.x * threads + threadIdx.x], calls);
    ignored[threadIdx.x] = tile[threads - 1 - threadIdx.x] + blockIdx.x;
}

static void launch_round(unsigned *data, cudaStream_t stream) {
    tidy<<<dim3(blocks), threads, shared_bytes, stream>>>(data);
    racy<<<dim3(blocks), threads, 0, stream>>>(data, data + blocks * threads);
    CHECK(cudaGetLastError());
}

static void launch_as_graph(unsigned *data, cudaStream_t stream) {
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch_round(data, stream);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&instance, graph));
    CHECK(cudaGraphDestroy(graph));
    for (int round = 0; round < rounds; round++)
        CHECK(cudaGraphLaunch(instance, stream));
}

int main(int argc, char **argv) {
    auto is = [&](const char *name) { return argc == 2 && strcmp(argv[1], name) == 0; };
    std::vector<unsigned> result(blocks * threads);
    unsigned *data;
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaMalloc(&data, (blocks + 1) * threads * sizeof *data));
    CHECK(cudaMemset(data, 1, (blocks + 1) * threads * sizeof *data));
    CHECK(cudaFuncSetAttribute(tidy, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    if (is("graph"))
        launch_as_graph(data, stream);
    for (int round = 0; round < rounds && !is("graph"); round++) {
        if (is("threads"))
            std::thread(launch_round, data, stream).join();
        else
            launch_round(data, stream);
    }
    CHECK(cudaMemcpy(result.data(), data, result.size() * sizeof *data, cudaMemcpyDeviceToHost));
    unsigned long long digest = 0;
    for (unsigned value : result)
        digest = digest * 1000003 + value;
    printf("%016llx\n", digest);
}
