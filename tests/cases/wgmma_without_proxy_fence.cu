// expect: race shared
// engine: inline
// One operand is stored after the proxy fence. wgmma.fence orders registers, and is no substitute.
#include <cuda_fp16.h>  // clang-format off

#define PRODUCT "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
#define SUMS "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])

// No swizzle; core matrices are 128 bytes apart along K, and 256 along M or N.
__device__ unsigned long long describe(const half *matrix) {
  return (__cvta_generic_to_shared(matrix) & 0x3ffff) >> 4 | (128ull >> 4) << 16 | (256ull >> 4) << 32;
}

__global__ void multiply(float *out) {
  __shared__ alignas(128) half a[64 * 16], b[8 * 16];
  int t = threadIdx.x;
  float d[4] = {};
  for (int i = 0; i < 8; i++) a[i * 128 + t] = 1;
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  b[t] = t;  // HAZARD
#ifdef FIXED
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
  __syncthreads();
  // One statement on one line, since ptxas gives the product the line of the fence before it.
  asm volatile("wgmma.fence.sync.aligned; " PRODUCT : SUMS : "l"(describe(a)), "l"(describe(b)) : "memory");  // HAZARD
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS :: "memory");
  out[t] = d[0] + d[1] + d[2] + d[3];
}

int main() {
  float *out;
  cudaMalloc(&out, 512);
  multiply<<<1, 128>>>(out);
  return cudaDeviceSynchronize();
}
