// expect: race shared
// Thread 0 initialises an mbarrier and another warp waits on it, with no __syncthreads() between.
// The waiter may look at the word before it is an mbarrier. A sleep makes this run lucky.
#include <cstdio>
#include <cuda_runtime.h>

__global__ void hand_over(int* out) {
  __shared__ unsigned long long full;
  __shared__ int value;
  unsigned bar = (unsigned)__cvta_generic_to_shared(&full);
  int t = threadIdx.x;
  if (t == 0) asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(bar)  // HAZARD
                           : "memory");
#ifdef FIXED
  __syncthreads();
#endif
  if (t == 0) {
    value = 42;
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(bar)
                 : "memory");
  } else if (t >= 32) {
    for (int i = 0; i < 10; ++i) __nanosleep(100000);
    unsigned done = 0;
#pragma unroll 1
    for (int i = 0; i < 100000 && !done; ++i)
      asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                   : "=r"(done)
                   : "r"(bar)  // HAZARD
                   : "memory");
    if (done) out[t - 32] = value;
  }
}

int main() {
  int *out = nullptr, first = 0;
  cudaMalloc(&out, 32 * sizeof(int));
  cudaMemset(out, 0, 32 * sizeof(int));
  hand_over<<<1, 64>>>(out);
  cudaMemcpy(&first, out, sizeof first, cudaMemcpyDeviceToHost);
  printf("out[0]=%d (correct: 42), %s\n", first, cudaGetErrorString(cudaGetLastError()));
}
