// expect: race shared
// A pipeline of two stages leaves two groups in flight where it may leave one.
#include <cuda_pipeline.h>

__global__ void pipeline(const int *in, int *out, int rounds) {
  __shared__ int stages[2][64];
  int t = threadIdx.x, sum = 0;
  for (int r = 0; r <= rounds; r++) {
    if (r < rounds) __pipeline_memcpy_async(&stages[r % 2][t], &in[r * 64 + t], 4);  // HAZARD
    __pipeline_commit();
#ifdef FIXED
    __pipeline_wait_prior(1);
#else
    __pipeline_wait_prior(2);
#endif
    __syncthreads();
    if (r > 0) sum += stages[(r - 1) % 2][63 - t];  // HAZARD
    __syncthreads();
  }
  out[t] = sum;
}

int main() {
  int *in, *out;
  cudaMalloc(&in, 1024);
  cudaMalloc(&out, 1024);
  cudaMemset(in, 0, 1024);
  pipeline<<<1, 64>>>(in, out, 4);
  return cudaDeviceSynchronize();
}
