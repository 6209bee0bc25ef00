// expect: race shared
// Each half of the block has a named barrier of its own, which says nothing about the other half.
#include <cuda_runtime.h>  // clang-format off

__global__ void exchange(int *out, int rounds) {
  __shared__ int slot[128];
  int t = threadIdx.x, sum = 0;
  for (int r = 0; r < rounds; r++) {
    slot[t] = t + r;  // HAZARD
    asm volatile("bar.sync %0, 64;" ::"r"(1 + t / 64) : "memory");
#ifdef FIXED
    sum += slot[t ^ 32];
#else
    sum += slot[t ^ 64];  // HAZARD
#endif
    asm volatile("bar.sync %0, 64;" ::"r"(1 + t / 64) : "memory");
  }
  out[t] = sum;
}

int main() {
  int *out;
  cudaMalloc(&out, 128 * sizeof *out);
  exchange<<<1, 128>>>(out, 7);
  return cudaDeviceSynchronize();
}
