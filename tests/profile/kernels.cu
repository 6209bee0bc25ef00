// Kernels for the mock of CUPTI to sample. The marks name lines for the test.
extern "C" __global__ void copy(const float *in, float *out) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = __ldg(&in[i]); // COPY
}

extern "C" __global__ void gather(const unsigned *index, const float *in, float *out) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[index[i]];
}

// All lanes load one offset, so their addresses stay regular.
extern "C" __global__ void shift(const unsigned *offsets, const float *in, float *out) {
    out[threadIdx.x] = in[offsets[blockIdx.x] + threadIdx.x];
}

// The loaded value reaches an address only in the loop's next round.
extern "C" __global__ void chase(const unsigned *next, unsigned *out, int rounds) {
    unsigned at = threadIdx.x;
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
        at = next[at];
    out[threadIdx.x] = at;
}

extern "C" __global__ void smooth(const float *in, float *out, int last) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i] + in[min(i + 1, last)];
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
