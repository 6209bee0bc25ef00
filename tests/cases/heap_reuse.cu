// expect: race global
// Threads take and return scratch memory, so the heap gives one address to many of them in turn.
// That is no race; the missing barrier on the block's own buffer is.
#include <cuda_runtime.h>

__global__ void scratch(int *out, int n) {
  __shared__ int *common;
  int t = threadIdx.x, sum = 0;
  for (int round = 0; round < 3; round++) {
    int *own = (int *)malloc(n * sizeof *own);
    for (int i = 0; i < n; i++) own[i] = i + t;
    sum += own[t % n];
    free(own);
  }
  if (t == 0) common = (int *)malloc(64 * sizeof *common);
  __syncthreads();
  common[t] = sum;  // HAZARD
#ifdef FIXED
  __syncthreads();
#endif
  out[blockIdx.x * 64 + t] = common[63 - t];  // HAZARD
  __syncthreads();
  if (t == 0) free(common);
}

int main() {
  int *out;
  cudaMalloc(&out, 4 * 64 * sizeof *out);
  scratch<<<4, 64>>>(out, 6);
  return cudaDeviceSynchronize();
}
