// expect: race global
// An earlier launch made a table with device-side malloc. Two streams write and read it with no event.
#include <cstdio>
#include <cuda_runtime.h>

__device__ int* table;

__global__ void create() {
  table = (int*)malloc(256);
  for (int i = 0; table && i < 64; i++) table[i] = 0;
}
__global__ void fill() {
  for (long long start = clock64(); clock64() - start < 20000000;) {
  }
  table[threadIdx.x] = 7;  // HAZARD
}
__global__ void twice(int* out) {
  out[threadIdx.x] = 2 * table[threadIdx.x];  // HAZARD
}

int main() {
  int *out, result = 0;
  cudaMalloc(&out, 256);
  cudaFuncAttributes loaded;
  cudaFuncGetAttributes(&loaded, fill), cudaFuncGetAttributes(&loaded, twice);
  cudaStream_t a, b;
  cudaStreamCreateWithFlags(&a, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&b, cudaStreamNonBlocking);
  create<<<1, 1>>>();
  cudaDeviceSynchronize();

  fill<<<1, 64, 0, a>>>();
#ifdef FIXED
  cudaStreamSynchronize(a);
#endif
  twice<<<1, 64, 0, b>>>(out);

  cudaDeviceSynchronize();
  cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  printf("out=%d (correct: 14), %s\n", result, cudaGetErrorString(cudaGetLastError()));
}
