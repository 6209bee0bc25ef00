// expect: race shared
// Threads reach the block barrier without first waiting for their cp.async copies.
// The late wait covers only a thread's own copy, not the one it reads from another warp.
#include <cstdio>
#include <cuda_runtime.h>  // clang-format off

__global__ void rotate(const int* in, int* out) {
  __shared__ int tile[128];
  int t = threadIdx.x;
  unsigned dst = (unsigned)__cvta_generic_to_shared(&tile[t]);
  size_t src = __cvta_generic_to_global(in + t);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(dst), "l"(src) : "memory");  // HAZARD
#ifdef FIXED
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
#else
  __syncthreads();
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  out[t] = tile[(t + 32) % 128];  // HAZARD
}

int main() {
  constexpr int kIn = 128, kOut = 128;
  int host_in[kIn], host_out[kOut] = {};
  for (int i = 0; i < kIn; ++i) host_in[i] = i + 1;
  int *in = nullptr, *out = nullptr;
  cudaMalloc(&in, sizeof host_in);
  cudaMalloc(&out, sizeof host_out);
  cudaMemcpy(in, host_in, sizeof host_in, cudaMemcpyHostToDevice);
  cudaMemset(out, 0, sizeof host_out);
  cudaDeviceSynchronize();

  rotate<<<1, 128>>>(in, out);

  cudaDeviceSynchronize();
  cudaMemcpy(host_out, out, sizeof host_out, cudaMemcpyDeviceToHost);
  cudaFree(in);
  cudaFree(out);
  cudaError_t err = cudaGetLastError();
  printf("out[0]=%d (correct: 33), %s\n", host_out[0], cudaGetErrorString(err));
  return err != cudaSuccess;
}
