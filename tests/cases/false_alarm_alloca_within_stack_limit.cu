// expect: clean none
// engine: binary
// Each thread takes 768 bytes by alloca, within a stack limit of 1024 bytes, which is also the default.
// Both builds are correct; -DFIXED raises the limit to 8 KiB, as a control.
#include <cstdio>
#include <cuda_runtime.h>

__global__ void shuffle_own(const int* in, int* out, int n) {
  int* own = (int*)alloca(n * sizeof(int));
  for (int i = 0; i < n; i++) own[i] = in[i] + i;
  int sum = 0;
  for (int i = 0; i < n; i++) sum += own[(in[i] + i + threadIdx.x) % n];
  out[threadIdx.x] = sum;
}

int main() {
#ifdef FIXED
  cudaDeviceSetLimit(cudaLimitStackSize, 8192);
#else
  cudaDeviceSetLimit(cudaLimitStackSize, 1024);
#endif
  int *in, *out, result = 0;
  cudaMalloc(&in, 768), cudaMalloc(&out, 256);
  cudaMemset(in, 0, 768);
  shuffle_own<<<1, 64>>>(in, out, 192);
  cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  printf("sum=%d (correct: 18336), %s\n", result, cudaGetErrorString(cudaGetLastError()));
}
