// expect: race global
// The first kernel has long ended, but only asking makes that certain.
#include <unistd.h>

__global__ void fill(int *data) {
  data[threadIdx.x] = threadIdx.x;  // HAZARD
}

__global__ void twice(const int *data, int *out) {
  out[threadIdx.x] = 2 * data[threadIdx.x];  // HAZARD
}

int main() {
  int *data, *out;
  cudaMalloc(&data, 1024);
  cudaMalloc(&out, 1024);
  cudaMemset(data, 0, 1024);
  cudaDeviceSynchronize();
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEvent_t filled;
  cudaEventCreate(&filled);
  fill<<<1, 64, 0, first>>>(data);
  cudaEventRecord(filled, first);
  usleep(20000);
#ifdef FIXED
  while (cudaEventQuery(filled) == cudaErrorNotReady) continue;
#endif
  twice<<<1, 64, 0, second>>>(data, out);
  while (cudaStreamQuery(second) == cudaErrorNotReady) continue;
  cudaMemsetAsync(out, 0, 1024, first);
  return cudaDeviceSynchronize();
}
