// expect: race global
// Each block clears its row of bytes through a function that also serves shared memory.
// One byte too many belongs to the next block.
#include <cuda_runtime.h>

__device__ __forceinline__ void put(char *to, int at) {
  to[at] = (char)at;  // HAZARD
}

__device__ __noinline__ void fill(char *to, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) put(to, i);
}

__global__ void clear_rows(char *rows, char *sums, int width) {
  __shared__ char staged[256];
  fill(staged, width);
#ifdef FIXED
  fill(rows + blockIdx.x * width, width);
#else
  fill(rows + blockIdx.x * width, width + 1);
#endif
  __syncthreads();
  if (threadIdx.x == 0) sums[blockIdx.x] = staged[width - 1];
}

int main() {
  char *rows;
  cudaMalloc(&rows, 1024);
  clear_rows<<<3, 48>>>(rows, rows + 1000, 201);
  return cudaDeviceSynchronize();
}
