// expect: api none
// A launch with too many threads fails. Polling a stream, and asking for the error again, are no
// further hazards.
#include <cuda_runtime.h>

__global__ void linger(int *out) {
  __nanosleep(500000);
  out[threadIdx.x] = 1;
}

int main() {
  int *out;
  cudaMalloc(&out, 2048 * sizeof *out);
  linger<<<1, 32>>>(out);
  while (cudaStreamQuery(0) == cudaErrorNotReady) continue;
#ifdef FIXED
  linger<<<1, 1024>>>(out);
#else
  linger<<<1, 2048>>>(out);  // HAZARD
#endif
  cudaGetLastError();
  return cudaDeviceSynchronize();
}
