// Kernels whose tables depend on what they call and declare. Compiled, never run.
extern __shared__ float dynamic[];

__device__ __noinline__ void publish(int *p) {
    *p = 1;
    __threadfence();
}

extern "C" __global__ void calls_fence(int *p) {
    publish(p);
    p[1] = 2;
}

extern "C" __global__ void calls_nothing(int *p) {
    __shared__ char odd[3];
    __shared__ double wide[5];
    wide[p[0]] = odd[p[1]] = dynamic[p[2]] = 1;
    __syncthreads();
    *p = odd[p[3]] + wide[p[4]];
}
