// stalls NAME: a kernel that has a race, and then hangs or faults.
#include <cassert>
#include <cstdio>
#include <cstring>
#include <unistd.h>

__device__ void race(int *data) {
    __shared__ int tile[128];
    tile[threadIdx.x] = threadIdx.x;
    data[1 + blockIdx.x * 128 + threadIdx.x] = tile[127 - threadIdx.x];
}

// The first warp never comes.
__global__ void spin(int *data) {
    __syncthreads();
    race(data);
    if (threadIdx.x < 32)
        while (!*(volatile int *)data)
            continue;
    __syncthreads(); // WAITS spin
}

// All have left the barrier, and touch no memory again.
__global__ void passed(int *data) {
    race(data);
    __syncthreads();
    while (clock64() >= 0)
        __nanosleep(1000);
}

// Each half of the block waits for the other, at a barrier of its own.
__global__ void halves(int *data) {
    race(data);
    asm volatile("bar.sync %0, 128;" ::"r"(1 + threadIdx.x / 64) : "memory"); // WAITS halves
}

__global__ void fault(int *data, int *nowhere) {
    race(data);
    *nowhere = 1;
}

__global__ void failed_assertion(int *data) {
    race(data);
    __syncthreads();
    assert(*data);
}

int main(int argc, char **argv) {
    auto is = [&](const char *name) { return argc == 2 && strcmp(argv[1], name) == 0; };
    int *data;
    if (cudaMalloc(&data, 4096) || cudaMemset(data, 0, 4096))
        return 2;
    if (is("spin"))
        spin<<<2, 128>>>(data);
    else if (is("passed"))
        passed<<<2, 128>>>(data);
    else if (is("halves"))
        halves<<<2, 128>>>(data);
    else if (is("fault") || is("unasked"))
        fault<<<2, 128>>>(data, nullptr);
    else if (is("assertion"))
        failed_assertion<<<2, 128>>>(data);
    else
        return 2;
    printf("launched in %d\n", (int)getpid());
    fflush(stdout);
    return is("unasked") ? 0 : cudaDeviceSynchronize() != cudaSuccess;
}
