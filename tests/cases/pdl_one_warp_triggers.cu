// expect: race global
// Warp 0 triggers the dependent launch, which counts for its whole block, while warp 1 has yet to read.
// The next kernel clears that input before its wait.
#include <cstdio>
#include <cuda_runtime.h>

__global__ void consume(const int* in, int* out) {
  if (threadIdx.x < 32) {
    cudaTriggerProgrammaticLaunchCompletion();
    return;
  }
  for (long long start = clock64(); clock64() - start < 20000000;) {
  }
  out[threadIdx.x - 32] = in[threadIdx.x - 32];  // HAZARD
}
__global__ void recycle(int* in) {
#ifdef FIXED
  cudaGridDependencySynchronize();
#endif
  in[threadIdx.x] = 0;  // HAZARD
  cudaGridDependencySynchronize();
}

int main() {
  int *in, *out, result = 0;
  cudaMalloc(&in, 128), cudaMalloc(&out, 128);
  cudaMemset(in, 0xff, 128);
  cudaFuncAttributes loaded;
  cudaFuncGetAttributes(&loaded, consume), cudaFuncGetAttributes(&loaded, recycle);
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaDeviceSynchronize();

  cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config = {dim3(1), dim3(32), 0, stream, &early, 1};
  consume<<<1, 64, 0, stream>>>(in, out);
  cudaLaunchKernelEx(&config, recycle, in);

  cudaDeviceSynchronize();
  cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  printf("out=%d (correct: -1), %s\n", result, cudaGetErrorString(cudaGetLastError()));
}
