// expect: api none
// An allocation fails, and the program goes on to the next. To try again with less is no fault.
#include <cuda_runtime.h>

__global__ void clear(int *result) { result[threadIdx.x] = 0; }

int main() {
  int *work = nullptr, *result = nullptr;
  size_t bytes = size_t(1) << 44;
#ifdef FIXED
  if (cudaMalloc(&work, bytes) != cudaSuccess && cudaMalloc(&work, bytes / 2) != cudaSuccess)
    cudaMallocManaged(&work, 1024);
#else
  cudaMalloc(&work, bytes);  // HAZARD
#endif
  cudaMalloc(&result, 1024);
  clear<<<1, 32>>>(result);
  return cudaDeviceSynchronize();
}
