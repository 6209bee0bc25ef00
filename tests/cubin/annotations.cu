// What the patches are told of each line. A fence is named at the site that follows it, with its
// scope, and with "maybe" if a path leads around it. Compiled, never run.
#include <cuda/atomic>

using device_flag = cuda::atomic_ref<int, cuda::thread_scope_device>;
#define BARRIER(what, ...) asm volatile("bar." what ", 64;" ::__VA_ARGS__ : "memory")

__global__ void only_adds(int *p) {
    atomicAdd(p + threadIdx.x, 1);
    p[64] = 1;
}

__global__ void release_and_acquire(int *p) {
    p[0] = 1;
    device_flag(p[1]).store(1, cuda::memory_order_release); // is acquire1 publishes release3
    p[2] = 1;
    int seen = device_flag(p[3]).load(cuda::memory_order_acquire); // is observes
    p[4] = seen;                                                   // is acquire3
}

__global__ void guarded_fence(volatile int *p) {
    if (threadIdx.x == 0) {
        p[0] = 1;
        __threadfence_block();
        p[1] = 1; // is acquire1 release1
    }
}

__global__ void optional_fence(volatile int *p, int fences) {
    p[0] = 1;
    if (fences)
        __threadfence_system();
    p[1] = 1; // is maybe-acquire3 maybe-release4
}

__global__ void fence_before_exit(int *p) {
    p[0] = 1;
    __threadfence();
}

__global__ void fence_before_trigger(int *p) {
    p[0] = 1;
    __threadfence();
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}

__device__ __noinline__ void fence_in_callee() {
    __threadfence();
}

__device__ __noinline__ int no_fence_in_callee(int value) {
    return value * value;
}

__global__ void calls(volatile int *p, int value) {
    p[0] = 1;
    fence_in_callee();
    p[1] = 1; // is acquire3 release3
    p[2] = no_fence_in_callee(value);
}

__global__ void merged_count(int *p, int *count) {
    p[threadIdx.x] = atomicAdd(count, 1); // is merged observes publishes
}

__global__ void float_sum(float *out) {
    __shared__ float sum;
    atomicAdd(&sum, out[threadIdx.x]);
    __syncthreads();
    *out = sum;
}

__global__ void shared_flag(int *out) {
    __shared__ volatile int flag, data;
    if (threadIdx.x == 0) {
        data = out[1]; // is publishes
        __threadfence_block();
        flag = 1; // is acquire1 publishes release1 strong
    } else {
        while (flag == 0) // is acquires observes polled strong
            __nanosleep(20);
        *out = data;
    }
}

__global__ void shared_search(int *out) {
    __shared__ volatile int next[64];
    next[threadIdx.x] = out[threadIdx.x];
    __syncthreads();
    int at = threadIdx.x;
    while (next[at] >= 0)
        at++;
    *out = at;
}

__global__ void arrivals(volatile int *p) {
    p[0] = 1;
    p[1] = 1; // is signals4
    BARRIER("arrive 2");
    p[2] = 1;
    BARRIER("sync 1"); // is signals65535
    BARRIER("arrive %0", "r"(blockIdx.x));
    p[3] = 1;
}
