// expect: race shared
// A state is zeroed, updated in a loop and written out by a bulk copy; the only proxy fence is in the loop.
// For the one empty sequence the loop never runs, so nothing makes the zeros visible to the async proxy.
#include <cstdio>
#include <cuda_runtime.h>

__device__ void proxy_fence() { asm volatile("fence.proxy.async.shared::cta;" ::
                                                 : "memory"); }

__global__ void final_state(const int* lengths, int* out) {
  __shared__ alignas(128) int state[128];
  int t = threadIdx.x, steps = lengths[blockIdx.x];
  state[t] = 0;  // HAZARD
#ifdef FIXED
  proxy_fence();
#endif
  __syncthreads();
#pragma unroll 1
  for (int s = 0; s < steps; ++s) {
    state[t] += s + 1;
    proxy_fence();
    __syncthreads();
  }
  if (t == 0) {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 512;" ::"l"(__cvta_generic_to_global(out + blockIdx.x * 128)), "r"((unsigned)__cvta_generic_to_shared(state))  // HAZARD
                 : "memory");
    asm volatile("cp.async.bulk.commit_group;" ::
                     : "memory");
    asm volatile("cp.async.bulk.wait_group 0;" ::
                     : "memory");
  }
}

int main() {
  int host_lengths[4] = {3, 1, 0, 2}, host_out[4 * 128] = {};
  int *lengths = nullptr, *out = nullptr;
  cudaMalloc(&lengths, sizeof host_lengths);
  cudaMalloc(&out, sizeof host_out);
  cudaMemcpy(lengths, host_lengths, sizeof host_lengths, cudaMemcpyHostToDevice);
  cudaMemset(out, 0xff, sizeof host_out);

  final_state<<<4, 128>>>(lengths, out);

  cudaMemcpy(host_out, out, sizeof host_out, cudaMemcpyDeviceToHost);
  cudaFree(lengths);
  cudaFree(out);
  printf("out=%d,%d (correct: 6,0), %s\n", host_out[0], host_out[256], cudaGetErrorString(cudaGetLastError()));
}
