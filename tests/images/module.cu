// Accesses in inlined and called functions, and text that tells targets apart. Compiled, never run.
#ifdef __CUDA_ARCH__
__device__ int compiled_for = __CUDA_ARCH__;
#endif

__device__ __forceinline__ void put(int *p, int value) {
    *p = value;
}

__device__ __forceinline__ void put_twice(int *p, int value) {
    put(p, value);
    p[64] = value;
}

__device__ __noinline__ int count(int *p) {
    return atomicAdd(p, 1);
}

extern "C" __global__ void exchange(int *p, int rounds) {
    __shared__ int tile[192];
    for (int i = 0; i < rounds; i++) {
        put_twice(tile + threadIdx.x, p[threadIdx.x + i]);
        __syncthreads();
        p[threadIdx.x] = tile[threadIdx.x ^ 1] + count(p);
        __threadfence();
    }
    asm volatile("bar.sync 1, 64;");
}

// ptxas merges the four loads from shared memory into one.
extern "C" __global__ void merged(float *p) {
    __shared__ float row[256];
    row[threadIdx.x] = p[threadIdx.x];
    __syncthreads();
    float product = 1;
    for (int i = 0; i < 4; i++) {
        float factor = row[4 * threadIdx.x + i];
        product = product * factor + 1;
    }
    p[threadIdx.x] = product;
}
