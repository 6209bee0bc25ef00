// Two kernels with a callee in common, a loop, barriers and both spaces.
__device__ __noinline__ void bump(int *value);

extern "C" __global__ void first(int *data, volatile int *flag, int rounds) {
    __shared__ int tile[1024];
    tile[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
#pragma unroll 1
    for (int i = 0; i < rounds; i++) {
        data[i] = tile[i];
        __syncthreads();
    }
    bump(data);
    atomicAdd(&tile[0], 1);
    *flag = 1;
}

extern "C" __global__ void second(int *data) {
    bump(data + threadIdx.x);
}

__device__ __noinline__ void bump(int *value) {
    ++*value;
}
