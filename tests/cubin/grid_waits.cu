// Accesses on each side of a wait for the previous grid, and of a trigger for the next. Each says
// where it is. Compiled, never run.
#include <cuda_runtime.h>

#define KERNEL extern "C" __global__ void

KERNEL never_waits(volatile int *p) {
    p[0] = 1; // is before-wait
    __syncthreads();
    p[1] = 1; // is before-wait
}

KERNEL waits(volatile int *p) {
    p[0] = 1; // is before-wait
    cudaGridDependencySynchronize();
    p[1] = 1; // is between
    cudaTriggerProgrammaticLaunchCompletion();
    p[2] = 1; // is after-trigger
}

KERNEL waits_after_barrier(volatile int *p) {
    p[0] = 1; // is before-wait
    __syncthreads();
    p[1] = 1; // is maybe-before-wait
    cudaGridDependencySynchronize();
    p[2] = 1; // is between
}

KERNEL may_skip_both(volatile int *p, bool waits, bool triggers) {
    if (waits)
        cudaGridDependencySynchronize();
    p[0] = 1; // is maybe-before-wait
    if (triggers)
        cudaTriggerProgrammaticLaunchCompletion();
    p[1] = 1; // is maybe-before-wait maybe-after-trigger
}

KERNEL waits_on_one_branch(volatile int *p, int rounds) {
    if (threadIdx.x < 32) {
        cudaGridDependencySynchronize();
        cudaTriggerProgrammaticLaunchCompletion();
        for (int i = 0; i < rounds; i++)
            p[i] = 1; // is after-trigger
    } else {
        for (int i = 0; i < rounds; i++)
            p[3 * i] = i; // is before-wait
    }
}

KERNEL waits_in_a_loop(volatile int *p, int rounds) {
#pragma unroll 1
    for (int i = 0; i < rounds; i++) {
        p[i] = 1; // is maybe-before-wait
        cudaGridDependencySynchronize();
        p[i] = 2; // is between
    }
}

__device__ __noinline__ void early(volatile int *p) {
    p[0] = 1; // is before-wait
}

KERNEL calls_before_both(volatile int *p) {
    early(p);
    p[1] = 1; // is before-wait
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
    p[2] = 1; // is after-trigger
}

__device__ __noinline__ void wait(void) {
    cudaGridDependencySynchronize();
}

KERNEL waits_in_a_callee(volatile int *p) {
    p[0] = 1; // is before-wait
    wait();
    p[1] = 1; // is maybe-before-wait
}

KERNEL switches_before_the_wait(volatile int *p, int which) {
    asm volatile("{ all: .branchtargets a, b; brx.idx %0, all; a: pmevent 1; b: }" ::"r"(which));
    p[0] = 1; // is before-wait
    cudaGridDependencySynchronize();
    p[1] = 1; // is between
}
