// Kernels whose names say whether the runtime is linked to them, or joins their text.
#include <cstdio>

extern __shared__ char dynamic[];
extern __shared__ __align__(1024) char aligned[];
__shared__ short outer[3];
__device__ int total;

__device__ __noinline__ double wave(double x) {
    return sin(x) * pow(x, x);
}

__device__ __noinline__ short exchange(short value) {
    outer[threadIdx.x] = value;
    __syncthreads();
    return outer[threadIdx.x ^ 1];
}

extern "C" {
__global__ void linked_without_accesses() {
}

__global__ void linked_with_calls(double *data) {
    data[threadIdx.x] = wave(data[total]);
    printf("%f\n", *data);
}

__global__ void linked_with_odd_size(char *data) {
    __shared__ char odd[33];
    odd[threadIdx.x] = *data;
    __syncthreads();
    data[threadIdx.x] = odd[threadIdx.x ^ 1];
}

__global__ void linked_with_dynamic(char *data) {
    dynamic[threadIdx.x] = *data;
    __syncthreads();
    data[threadIdx.x] = aligned[threadIdx.x ^ 1];
}

__global__ void linked_with_alignment(char *data) {
    aligned[threadIdx.x] = outer[threadIdx.x] = *data;
    __syncthreads();
    data[threadIdx.x] = outer[threadIdx.x ^ 1] + aligned[0];
}

__global__ void linked_with_two_variables(char *data) {
    __shared__ double wide[4];
    wide[threadIdx.x] = outer[threadIdx.x] = *data;
    __syncthreads();
    data[threadIdx.x] = outer[threadIdx.x ^ 1] + wide[0];
}

__global__ void linked_with_lookups(int *counts, const int *data) {
    atomicAdd(&counts[data[blockIdx.x * blockDim.x + threadIdx.x]], 1);
}

__global__ void linked_with_many(char *data) {
    __shared__ char odd[33];
    __shared__ float4 wide[3];
    __shared__ int one;
    odd[threadIdx.x] = dynamic[threadIdx.x] = wide[threadIdx.x].y = *data;
    atomicAdd(&one, 1);
    __syncthreads();
    char *chosen = *data ? odd + 3 : data;
    data[threadIdx.x] = chosen[threadIdx.x] + odd[5] + wide[2].y + one + dynamic[1];
}

__global__ void joined_with_two_dynamic_places(char *data) {
    dynamic[threadIdx.x] = aligned[threadIdx.x] = outer[threadIdx.x] = *data;
    __syncthreads();
    data[threadIdx.x] = outer[threadIdx.x ^ 1] + aligned[0] + dynamic[0];
}

__global__ void joined_with_variable_in_callee(char *data) {
    __shared__ double wide[4];
    wide[threadIdx.x] = *data;
    __syncthreads();
    data[threadIdx.x] = wide[0] + exchange(*data);
}
}
