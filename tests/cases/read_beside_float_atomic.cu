// expect: race shared
// The loads inside compare-and-swap loops belong to their atomics, whether the compiler or the
// programmer wrote the loop. A plain read of the sum does not.
#include <cuda_runtime.h>

__device__ void raise_to(int *best, int value) {
  int seen = *best;
  while (seen < value) {
    int expected = seen;
    seen = atomicCAS(best, expected, value);
    if (seen == expected) break;
  }
}

__global__ void accumulate(const int *keys, float *out, int *best) {
  __shared__ float sums[8];
  int t = threadIdx.x, key = (keys[t] + t * t) % 8;
  if (t < 8) sums[t] = 0;
  __syncthreads();
  atomicAdd(&sums[key], 1.f);  // HAZARD
#ifdef FIXED
  __syncthreads();
#endif
  out[blockIdx.x * 128 + t] = sums[key];  // HAZARD
  raise_to(best, t * 7 % 100 - (int)blockIdx.x);
}

int main() {
  int *keys;
  float *out;
  cudaMalloc(&keys, 129 * sizeof *keys);
  cudaMalloc(&out, 6 * 128 * sizeof *out);
  cudaMemset(keys, 0, 129 * sizeof *keys);
  accumulate<<<6, 128>>>(keys, out, keys + 128);
  return cudaDeviceSynchronize();
}
