// expect: clean none
// Threads beyond the input leave before the barriers, in the middle of a warp, in a block whose
// size is no multiple of 32. All lanes that stay store one value to one flag.
#include <cuda_runtime.h>

__global__ void reverse(int *data, int n, int value) {
  __shared__ int tile[150], flag[5];
  int t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  if (t >= n) return;
  data += (blockIdx.y * gridDim.x + blockIdx.x) * n;
  tile[t] = data[t];
  flag[t / 32] = value;
  __syncthreads();
  data[t] = tile[n - 1 - t] + flag[0];
}

int main() {
  int *data;
  cudaMalloc(&data, 6 * 77 * sizeof *data);
  cudaMemset(data, 0, 6 * 77 * sizeof *data);
  reverse<<<dim3(2, 3), dim3(5, 6, 5)>>>(data, 77, 3);
  return cudaDeviceSynchronize();
}
