// Prints what depends on the options of ptxas: a sum that it may fuse, and whether a kernel that
// would take many registers fits a block of 1024 threads.
#include <cstdio>

__global__ void multiply_add(const float *in, float *out) {
    float product;
    asm("mul.f32 %0, %1, %1;" : "=f"(product) : "f"(in[0]));
    asm("add.f32 %0, %1, %2;" : "=f"(out[threadIdx.x]) : "f"(product), "f"(in[1]));
}

__global__ void crowd(float *data) {
    float kept[80];
#pragma unroll
    for (int i = 0; i < 80; i++)
        kept[i] = data[1024 * i + threadIdx.x];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 80; i++)
        data[1024 * i + threadIdx.x] = kept[79 - i] * kept[i];
}

int main() {
    const float in[] = {1 + 0x1p-13f, -1 - 0x1p-12f};
    float *data, sum;
    cudaMalloc(&data, 80 * 1024 * sizeof *data);
    cudaMemset(data, 0, 80 * 1024 * sizeof *data);
    cudaMemcpy(data, in, sizeof in, cudaMemcpyHostToDevice);
    multiply_add<<<1, 32>>>(data, data + 32);
    cudaMemcpy(&sum, data + 32, sizeof sum, cudaMemcpyDeviceToHost);
    crowd<<<1, 1024>>>(data);
    printf("%a %s\n", sum, cudaGetErrorName(cudaGetLastError()));
    return cudaDeviceSynchronize();
}
