// expect: clean none
// A packed or vector atomic is one atomic for each element, so it may meet scalar ones.
#include <cuda_fp16.h>

__global__ void add(__half2 *halves, float2 *floats) {
  if (blockIdx.x % 2) {
    atomicAdd(halves, __floats2half2_rn(1, 2));
    atomicAdd(floats, make_float2(1, 2));
  } else {
    atomicAdd(&halves->y, __float2half(1));
    atomicAdd(&floats->y, 1.f);
  }
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  add<<<4, 1>>>((__half2 *)cells, (float2 *)(cells + 32));
  return cudaDeviceSynchronize();
}
