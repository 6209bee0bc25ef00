// expect: race shared
// B is transposed, with a swizzle of 128 bytes, and the product reads one unit of each row. The other
// units may be refilled at once, but the last rows of its own only after the wait.
#include <cuda_fp16.h>  // clang-format off

#define PRODUCT "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, {%4, %4, %4, %4}, %5, 1, 1, 1, 1;"
#define SUMS "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])

__global__ void multiply(int *out) {
  __shared__ alignas(1024) uint4 b[16 * 8];
  int t = threadIdx.x;
  float d[4] = {};
  b[t] = {};
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  unsigned long long tile = (__cvta_generic_to_shared(b) & 0x3ffff) >> 4 | 1ull << 16 | 64ull << 32 | 1ull << 62;
  asm volatile("wgmma.fence.sync.aligned; " PRODUCT : SUMS : "r"(0x3c003c00), "l"(tile) : "memory");  // HAZARD
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  if (t % 8 != t / 8 % 8) b[t] = {1};
#ifdef FIXED
  asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS :: "memory");
#endif
  __syncthreads();
  if (t == 127) b[t] = {2};  // HAZARD
  asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS :: "memory");
  out[t] = d[0] + d[1] + d[2] + d[3];
}

int main() {
  int *data = nullptr;
  cudaMalloc(&data, 4096);
  cudaMemset(data, 0, 4096);
  multiply<<<1, 128>>>(data);
  return cudaDeviceSynchronize();
}
