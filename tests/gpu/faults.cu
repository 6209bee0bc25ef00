// faults KIND: a kernel races in shared memory, and then faults in the way that KIND names.
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>

enum {
    THREADS = 64,
    CULPRIT = 37,
    MANY_BLOCKS = 5000
};

__device__ __forceinline__ int race() {
    __shared__ int tile[THREADS];
    tile[threadIdx.x] = threadIdx.x;        // RACE
    return tile[THREADS - 1 - threadIdx.x]; // RACE
}

__device__ __forceinline__ long long if_culprit(long long distance) {
    return threadIdx.x == CULPRIT ? distance : 0;
}

extern "C" __global__ void load(int *data, long long far) {
    int value = race();
    __syncwarp(); // Or ptxas moves the load before the race.
    data[THREADS + threadIdx.x] = value + data[if_culprit(far)]; // FAULTS load freed
}

extern "C" __global__ void store(int *data, long long far) {
    data[threadIdx.x + if_culprit(far)] = race(); // FAULTS store
}

extern "C" __global__ void atomic(int *data, long long far) {
    atomicAdd(&data[if_culprit(far)], race()); // FAULTS atomic
}

extern "C" __global__ void loop(int *data, long long far) {
    int sum = race();
    for (int i = 0; i < blockDim.x; i++)
        sum += data[i + if_culprit(far) * (i / 50)]; // FAULTS loop
    data[THREADS + threadIdx.x] = sum;
}

extern "C" __global__ void barrier(int *data, long long far) {
    data[threadIdx.x + if_culprit(far)] = race(); // FAULTS barrier
    __syncthreads();
    data[THREADS + threadIdx.x] = 1;
}

extern "C" __global__ void misaligned(int *data, long long) {
    *(int *)((char *)&data[2 * threadIdx.x] + if_culprit(2)) = race(); // FAULTS misaligned
}

extern "C" __global__ void shared(int *data, long long far) {
    __shared__ int cells[2 * THREADS];
    int value = race();
    cells[threadIdx.x + if_culprit(far >> 17)] = value; // FAULTS shared tiles
    data[threadIdx.x] = ((volatile int *)cells)[threadIdx.x];
}

extern "C" __global__ void local(int *data, long long far) {
    volatile int cells[256] = {};
    cells[data[0]] = race();
    data[THREADS + threadIdx.x] = cells[if_culprit(far >> 17)]; // FAULTS local
}

extern "C" __global__ void trap(int *data, long long far) {
    data[threadIdx.x] = race();
    if (if_culprit(far))
        __trap();
}

extern "C" __global__ void assertion(int *data, long long far) {
    data[threadIdx.x] = race();
    assert(!if_culprit(far));
}

// These three have many blocks, whose faults must not cut each other short.
extern "C" __global__ void tail(int *data, long long far) {
    data[if_culprit(far) * (blockIdx.x + 1 == gridDim.x)] = race(); // FAULTS tail
}

extern "C" __global__ void middle(int *data, long long far) {
    data[if_culprit(far) * (blockIdx.x > gridDim.x / 2)] = race(); // FAULTS middle
}

extern "C" __global__ void gather(int *data, long long far) {
    long long index = (data[0] + if_culprit(far)) * (blockIdx.x == gridDim.x / 2);
    data[1 + index] = race(); // FAULTS gather
}

// Memory that no call has announced is no fault.
extern "C" __global__ void heap(int *data, long long) {
    volatile int *own = (int *)malloc(sizeof *own);
    *own = race();
    data[threadIdx.x] = *own;
    free((void *)own);
}

int main(int, char **argv) {
    const struct {
        const char *name;
        void (*kernel)(int *, long long);
        int blocks = 1;
    } kinds[] = {{"load", load},
                 {"freed", load},
                 {"store", store},
                 {"atomic", atomic},
                 {"loop", loop},
                 {"barrier", barrier},
                 {"misaligned", misaligned},
                 {"shared", shared},
                 {"local", local},
                 {"trap", trap},
                 {"assertion", assertion},
                 {"heap", heap},
                 {"tail", tail, MANY_BLOCKS},
                 {"middle", middle, MANY_BLOCKS},
                 {"gather", gather, MANY_BLOCKS},
                 {"tiles", shared, MANY_BLOCKS}};
    int *data = nullptr, *gone = nullptr;
    long long far = 1LL << 34;
    cudaMalloc(&data, 2 * THREADS * sizeof *data);
    cudaMemset(data, 0, 2 * THREADS * sizeof *data);
    if (!strcmp(argv[1], "freed")) {
        cudaMalloc(&gone, 8 << 20);
        cudaMemset(gone, 0, sizeof *gone);
        far = gone - data;
        load<<<1, THREADS>>>(data, far);
        cudaFree(gone);
    }
    for (const auto &kind : kinds)
        if (!strcmp(argv[1], kind.name))
            kind.kernel<<<kind.blocks, THREADS>>>(data, far);
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
