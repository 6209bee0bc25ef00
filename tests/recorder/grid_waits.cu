// Accesses on each side of a wait for the previous grid. Compiled, never run.
#include <cuda_runtime.h>

extern "C" __global__ void never_waits(volatile int *p) {
    p[0] = 1;
}

extern "C" __global__ void waits(volatile int *p) {
    p[0] = 1;
    cudaGridDependencySynchronize();
    p[1] = 1;
    cudaTriggerProgrammaticLaunchCompletion();
    p[2] = 1;
}

extern "C" __global__ void waits_after_barrier(volatile int *p) {
    p[0] = 1;
    __syncthreads();
    p[1] = 1;
    cudaGridDependencySynchronize();
    p[2] = 1;
}
