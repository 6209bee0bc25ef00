// expect: race shared
// Two pairs of warps each have a barrier, whose number is in a register. The first warp of a pair
// arrives before it has written the second half of its message.
#include <cuda_runtime.h>  // clang-format off

__global__ void pairs(int *out, int first_barrier) {
  __shared__ volatile int message[2][64];
  int t = threadIdx.x, pair = t / 64, lane = t % 32, barrier = first_barrier + pair;
  if (t % 64 < 32) {
    message[pair][lane] = t;
#ifdef FIXED
    message[pair][32 + lane] = t;
    asm volatile("bar.arrive %0, 64;" ::"r"(barrier) : "memory");
#else
    asm volatile("bar.arrive %0, 64;" ::"r"(barrier) : "memory");
    message[pair][32 + lane] = t;  // HAZARD
#endif
  } else {
    asm volatile("bar.sync %0, 64;" ::"r"(barrier) : "memory");
    out[t] = message[pair][lane] + message[pair][32 + lane];  // HAZARD
  }
}

int main() {
  int *out;
  cudaMalloc(&out, 512);
  pairs<<<1, 128>>>(out, 1);
  return cudaDeviceSynchronize();
}
