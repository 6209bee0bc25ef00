// Kernels for the mock of CUPTI to sample. The marks name lines for the test.
extern "C" __global__ void copy(const float *in, float *out) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = __ldg(&in[i]); // COPY
}

extern "C" __global__ void count(const unsigned *keys, unsigned *bins) {
    __shared__ unsigned local[256];
    local[threadIdx.x] = 0;
    __syncthreads(); // BARRIER
    atomicAdd(&local[keys[threadIdx.x] % 256], 2);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], local[threadIdx.x]);
}

__device__ __noinline__ void store(float *out) {
    out[threadIdx.x] = 1; // CALLEE
}

extern "C" __global__ void caller(float *out) {
    store(out);
}
