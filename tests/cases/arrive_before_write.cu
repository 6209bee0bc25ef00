// expect: race shared
// The producing warp arrives at the named barrier before it has filled the slots.
#include <cuda_runtime.h>  // clang-format off

__global__ void hand_over(int *out) {
  __shared__ int slot[32];
  int t = threadIdx.x;
  if (t < 32) {
#ifdef FIXED
    slot[t] = t;
    asm volatile("bar.arrive 1, 64;" ::: "memory");
#else
    asm volatile("bar.arrive 1, 64;" ::: "memory");
    slot[t] = t;  // HAZARD
#endif
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    int value = slot[63 - t];  // HAZARD
    out[t] = value;
  }
}

int main() {
  int *out;
  cudaMalloc(&out, 256);
  hand_over<<<1, 64>>>(out);
  return cudaDeviceSynchronize();
}
