// expect: race shared
// Barrier 1 says that the slots are full, and barrier 2 that they are free.
// The consuming warp arrives at barrier 2 before it has read them.
#include <cuda_runtime.h>  // clang-format off

__global__ void relay(int *out, int rounds) {
  __shared__ int slot[32];
  int t = threadIdx.x, sum = 0;
  if (t < 32) {
    for (int r = 0; r < rounds; r++) {
      slot[t] = t + r;  // HAZARD
      asm volatile("bar.arrive 1, 64;" ::: "memory");
      asm volatile("bar.sync 2, 64;" ::: "memory");
    }
  } else {
    for (int r = 0; r < rounds; r++) {
      asm volatile("bar.sync 1, 64;" ::: "memory");
#ifdef FIXED
      sum += slot[63 - t];
      asm volatile("bar.arrive 2, 64;" ::: "memory");
#else
      asm volatile("bar.arrive 2, 64;" ::: "memory");
      sum += slot[63 - t];  // HAZARD
#endif
    }
  }
  out[t] = sum;
}

int main() {
  int *out;
  cudaMalloc(&out, 256);
  relay<<<1, 64>>>(out, 5);
  return cudaDeviceSynchronize();
}
