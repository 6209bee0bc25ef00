// Each store's label says among which threads its value is the same. Stores with the same name
// after that have one value, and no others have.

extern "C" __global__ void stores(int *out, const int *in, int level, long long wide) {
    int t = threadIdx.x;
    int *own = out + 64 * t;
    if (in[t] == 1)
        own[0] = 1; // stores launch one
    if (in[t + 1])
        own[in[t]] = 1; // stores launch one
    if (in[t + 2])
        *(int2 *)(own + 2) = make_int2(1, 1); // stores launch one
    if (in[t + 3])
        *(int2 *)(own + 4) = make_int2(1, 2); // stores launch pair
    if (in[t + 4])
        *(char *)(own + 6) = 1; // stores launch byte
    if (in[t + 5])
        own[7] = -1; // stores launch minus
    if (in[t + 6])
        own[8] = 0; // stores launch zero
    if (in[t + 7])
        *(char *)(own + 9) = 0; // stores launch zero
    if (in[t + 8])
        *(float *)(own + 10) = 1.5f; // stores launch float
    if (in[t + 9])
        own[11] = level; // stores launch level
    if (in[t + 10])
        own[12] = level + 1; // stores launch next
    if (in[t + 11])
        *(long long *)(own + 14) = wide; // stores launch wide
    if (in[t + 12])
        own[16] = blockIdx.x; // stores block index
    if (in[t + 13])
        own[17] = blockDim.x;            // stores launch size
    own[18] = t;                         // stores thread
    own[19] = in[0];                     // stores thread
    own[20] = t & 1 ? 3 : 4;             // stores thread
    own[21] = level + t;                 // stores thread
    *(long long *)(own + 22) = wide + t; // stores thread
    own[24] = __ballot_sync(~0u, in[t]); // stores thread
}

extern "C" __global__ void chooses(int *out, const int *in) {
    int value = 1;
    if (in[threadIdx.x])
        value = in[threadIdx.x + 1];
    if (in[threadIdx.x + 2] > value)
        value = 2;
    if (in[value])
        *out = value; // stores thread
}

extern "C" __global__ void rounds(int *out, int count) {
#pragma unroll 1
    for (int i = 0; i < count; i++)
        out[threadIdx.x * i] = i; // stores thread
}

extern "C" __global__ void searches(int *out, const int *in, int count) {
    __shared__ bool found;
    found = false; // stores launch zero
#pragma unroll 1
    for (int i = 0; i < count && !found; i++) {
        if (in[i * 64 + threadIdx.x])
            found = true; // stores launch byte
        __syncthreads();
    }
    *out = found; // stores thread
}

__device__ __noinline__ void set(int *cell, int value, const int *in) {
    if (in[threadIdx.x])
        value = 1;
    *cell = value; // stores thread
}

extern "C" __global__ void calls(int *out, const int *in) {
    set(out, threadIdx.x, in);
    set(out + 1, 2, in + 1);
}
