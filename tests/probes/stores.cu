// stores MODE: races between writes, each on a line with its name. Those marked SAME store one
// value. The modes "flip", "overwrite" and "streams" have one race each, whose order decides a
// result.
#include <cuda_runtime.h>
#include <string.h>

__device__ int flag, last, rare, rewritten, launches_agree, launches_differ, unit = 1;
__device__ char letters[2];
__device__ double2 wide[2];

__device__ __noinline__ void put(int *anywhere, int value) {
    *anywhere = value; // SAME generic
}

__global__ void stores(int rounds) {
    __shared__ int size, hasty, slot;
    int i = blockIdx.x * blockDim.x + threadIdx.x, one = unit; // Its code must not show the value.
    flag = one;                                                // SAME flag
    last = i;                                                  // DIFFERS last
    rare = i == 777 ? 2 : one;                                 // DIFFERS rare
    letters[i / 32 % 2] = 'a' + i / 32 % 2;                    // SAME letters
    wide[0] = {0.5 * one, -2};                                 // SAME wide
    wide[1] = {1, 1.0 * blockIdx.x};                           // DIFFERS wide
    put(&slot, blockIdx.x);
    put(&rewritten, one);
    for (int round = 0; round < rounds; round++) {
        *(volatile int *)&size = round + blockIdx.x; // SAME rounds
        __syncthreads();
        if (size < 0 && hasty + slot)
            return;
        __syncthreads();
    }
    for (int round = 0; round < rounds; round++)
        *(volatile int *)&hasty = round; // DIFFERS unsynchronised
}

__global__ void side_by_side(int value) {
    launches_agree = 5;      // SAME launches
    launches_differ = value; // DIFFERS launches
}

__global__ void iterate(const float *scales, float *out, int rounds) {
    __shared__ float scale;
    float value = threadIdx.x;
    for (int r = 0; r < rounds; r++) {
        if (threadIdx.x == 0)
            scale = scales[r];
        __syncthreads();
        value = value * scale + 1.f;
    }
    out[threadIdx.x] = value;
}

__global__ void overwrite(float *out) {
    *(float4 *)out = {1, 1, 1, (float)blockIdx.x};
}

__global__ void pass_on(const float *in, float *out) {
    *out = *in + 100;
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    const float scales[512] = {2, 3, 5, 7, 11};
    float *data;
    cudaStream_t streams[2];
    cudaMalloc(&data, sizeof scales);
    cudaMemcpy(data, scales, sizeof scales, cudaMemcpyHostToDevice);
    for (cudaStream_t &stream : streams)
        cudaStreamCreate(&stream);
    if (strcmp(mode, "flip") == 0) {
        iterate<<<1, 256>>>(data, data + 256, 5);
    } else if (strcmp(mode, "overwrite") == 0) {
        overwrite<<<2, 1>>>(data);
    } else if (strcmp(mode, "streams") == 0) {
        for (int i = 0; i < 2; i++)
            pass_on<<<1, 1, 0, streams[i]>>>(data + i, data + i + 1);
    } else {
        stores<<<8, 128>>>(6);
        for (int i = 0; i < 2; i++)
            side_by_side<<<1, 1, 0, streams[i]>>>(i);
    }
    return cudaDeviceSynchronize();
}
