// expect: race shared
// The usual K-major tile with 128-byte swizzle: 64 rows of 128 bytes, read in four steps of K.
// Rows 32 to 63 are refilled while the products are in flight.
// flags: -arch=sm_90a
#include <cstdio>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#define PRODUCT "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
#define SUMS "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])

// 128-byte swizzle; groups of 8 rows are 1024 bytes apart.
__device__ unsigned long long describe(const half* matrix) {
  return (__cvta_generic_to_shared(matrix) & 0x3ffff) >> 4 | 1ull << 16 | (1024ull >> 4) << 32 | 1ull << 62;
}

__global__ void multiply(float* out) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ alignas(1024) half a[64 * 64], b[8 * 64];
  int t = threadIdx.x;
  float d[4] = {};
  for (int i = t; i < 64 * 64; i += 128) a[i] = 1;
  for (int i = t; i < 8 * 64; i += 128) b[i] = 1;
  asm volatile("fence.proxy.async.shared::cta;" ::
                   : "memory");
  __syncthreads();
#pragma unroll
  for (int k = 0; k < 64; k += 16)  // clang-format off
    asm volatile("wgmma.fence.sync.aligned; " PRODUCT
                 : SUMS
                 : "l"(describe(a + k)), "l"(describe(b + k))  // HAZARD
                 : "memory");  // clang-format on
  asm volatile("wgmma.commit_group.sync.aligned;" ::
                   : "memory");
#ifdef FIXED
  asm volatile("wgmma.wait_group.sync.aligned 0;"
               : SUMS ::"memory");
#endif
  __syncthreads();
  for (int i = 32 * 64 + t; i < 64 * 64; i += 128) a[i] = 0;  // HAZARD
  asm volatile("wgmma.wait_group.sync.aligned 0;"
               : SUMS ::"memory");
  out[t] = d[0] + d[1] + d[2] + d[3];
#endif
}

int main() {
  float *out = nullptr, last = 0;
  cudaMalloc(&out, 128 * sizeof(float));
  multiply<<<1, 128>>>(out);
  cudaMemcpy(&last, out + 127, sizeof last, cudaMemcpyDeviceToHost);
  printf("out[127]=%g (correct: 256), %s\n", last, cudaGetErrorString(cudaGetLastError()));
}
