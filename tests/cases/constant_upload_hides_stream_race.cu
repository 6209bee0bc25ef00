// expect: race global
// Two streams share `data` with no event. Between their launches, one stream updates a __constant__
// from device memory. That copy is asynchronous, so it orders nothing in the other stream.
#include <cstdio>
#include <cuda_runtime.h>

__constant__ int factor;

__global__ void fill(int* data) {
  for (long long start = clock64(); clock64() - start < 20000000;) {
  }
  data[threadIdx.x] = 7;  // HAZARD
}
__global__ void twice(const int* data, int* out) {
  out[threadIdx.x] = 2 * data[threadIdx.x];  // HAZARD
}
__global__ void scale(int* other) { other[threadIdx.x] = factor; }

int main() {
  int *data, *out, *other, *next, result = 0;
  for (int** p : {&data, &out, &other, &next}) cudaMalloc(p, 256), cudaMemset(*p, 0, 256);
  cudaFuncAttributes loaded;  // so that lazy loading does not stall a launch
  cudaFuncGetAttributes(&loaded, fill), cudaFuncGetAttributes(&loaded, twice), cudaFuncGetAttributes(&loaded, scale);
  cudaStream_t a, b;
  cudaStreamCreateWithFlags(&a, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&b, cudaStreamNonBlocking);
  cudaDeviceSynchronize();

  fill<<<1, 64, 0, a>>>(data);
  cudaMemcpyToSymbolAsync(factor, next, sizeof(int), 0, cudaMemcpyDeviceToDevice, a);
  scale<<<1, 64, 0, a>>>(other);
#ifdef FIXED
  cudaStreamSynchronize(a);
#endif
  twice<<<1, 64, 0, b>>>(data, out);

  cudaDeviceSynchronize();
  cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  printf("out=%d (correct: 14), %s\n", result, cudaGetErrorString(cudaGetLastError()));
}
