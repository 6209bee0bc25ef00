// expect: race global
// A thread overwrites the source of its copy before it has waited.
#include <cuda_pipeline.h>

__global__ void take(int *in, int *out) {
  __shared__ int tile[64];
  int t = threadIdx.x;
  __pipeline_memcpy_async(&tile[t], &in[t], 4);  // HAZARD
  __pipeline_commit();
#ifdef FIXED
  __pipeline_wait_prior(0);
#endif
  in[t] = 0;  // HAZARD
  __pipeline_wait_prior(0);
  out[t] = tile[t];
}

int main() {
  int *in, *out;
  cudaMalloc(&in, 1024);
  cudaMalloc(&out, 1024);
  cudaMemset(in, 0, 1024);
  take<<<1, 64>>>(in, out);
  return cudaDeviceSynchronize();
}
