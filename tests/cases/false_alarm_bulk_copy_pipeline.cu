// expect: clean none
// Correct two-stage cp.async.bulk pipeline between two warps, in a loop of run-time length.
// Full and empty mbarriers plus proxy fences order every access; nothing should be reported.
#include <cstdio>
#include <cuda_runtime.h>  // clang-format off

__device__ unsigned smem(const void* p) { return (unsigned)__cvta_generic_to_shared(p); }
__device__ void bar_init(unsigned long long* bar, unsigned count) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(smem(bar)), "r"(count) : "memory");
}
__device__ void bar_arrive(unsigned long long* bar) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(smem(bar)) : "memory");
}
__device__ void bar_wait(unsigned long long* bar, unsigned parity) {
  unsigned done;
  do {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                 : "=r"(done) : "r"(smem(bar)), "r"(parity) : "memory");
  } while (!done);
}
__device__ void proxy_fence() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

__global__ void stream_tiles(const int* in, int* out, int tiles) {
  __shared__ alignas(128) int stage[2][32];
  __shared__ unsigned long long full[2], empty[2];
  int t = threadIdx.x;
  if (t == 0) {
    for (int s = 0; s < 2; ++s) {
      bar_init(&full[s], 1);
      bar_init(&empty[s], 32);
    }
    proxy_fence();
  }
  __syncthreads();
  if (t == 0) {
#pragma unroll 1
    for (int i = 0; i < tiles; ++i) {
      int s = i % 2;
      if (i >= 2) bar_wait(&empty[s], (i / 2 - 1) & 1);
      proxy_fence();
      asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 128;" ::"r"(smem(&full[s])) : "memory");
      asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 128, [%2];"  // ORDERED
                   ::"r"(smem(stage[s])), "l"(__cvta_generic_to_global(in + i * 32)), "r"(smem(&full[s])) : "memory");
    }
  } else if (t >= 32) {
    int acc = 0;
#pragma unroll 1
    for (int i = 0; i < tiles; ++i) {
      int s = i % 2;
      bar_wait(&full[s], (i / 2) & 1);
      acc += stage[s][t - 32];  // ORDERED
      proxy_fence();
      bar_arrive(&empty[s]);
    }
    out[t - 32] = acc;
  }
}

int main() {
  constexpr int kIn = 192, kOut = 32;
  int host_in[kIn], host_out[kOut] = {};
  for (int i = 0; i < kIn; ++i) host_in[i] = i + 1;
  int *in = nullptr, *out = nullptr;
  cudaMalloc(&in, sizeof host_in);
  cudaMalloc(&out, sizeof host_out);
  cudaMemcpy(in, host_in, sizeof host_in, cudaMemcpyHostToDevice);
  cudaMemset(out, 0, sizeof host_out);
  cudaDeviceSynchronize();

  stream_tiles<<<1, 64>>>(in, out, 6);

  cudaDeviceSynchronize();
  cudaMemcpy(host_out, out, sizeof host_out, cudaMemcpyDeviceToHost);
  cudaFree(in);
  cudaFree(out);
  cudaError_t err = cudaGetLastError();
  printf("out[0]=%d (correct: 486), %s\n", host_out[0], cudaGetErrorString(err));
  return err != cudaSuccess;
}
