// expect: race global
// The default streams of two contexts do not wait for each other.
#include <cuda.h>

__global__ void fill(int *data) {
  data[threadIdx.x] = threadIdx.x;  // HAZARD
}

int main() {
  int *data;
  cudaHostAlloc(&data, 256, cudaHostAllocPortable | cudaHostAllocMapped);
  CUcontext other;
  cuCtxCreate(&other, nullptr, 0, 0);
  fill<<<1, 64>>>(data);
#ifdef FIXED
  cudaDeviceSynchronize();
#endif
  cuCtxPopCurrent(&other);
  fill<<<1, 64>>>(data);
  cudaDeviceSynchronize();
  return cuCtxDestroy(other);
}
