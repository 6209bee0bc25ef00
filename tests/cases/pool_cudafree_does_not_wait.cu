// expect: race global
// Scratch from cudaMallocAsync is given to cudaFree while a kernel that uses it is still queued.
// For pool memory cudaFree does not wait for the device, so this is a use after free.
#include <cstdint>
#include <cstdio>
#include <cuda_runtime.h>

__global__ void stage(int* scratch) {
  scratch[threadIdx.x] = threadIdx.x + 1;  // HAZARD
}

__global__ void gather(const int* scratch, int* total) {
  atomicAdd(total, scratch[threadIdx.x]);  // HAZARD
}

int main() {
  cudaMemPool_t pool;
  cudaDeviceGetDefaultMemPool(&pool, 0);
  uint64_t keep = UINT64_MAX;  // the pool keeps its pages, so that the late access cannot fault
  cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep);
  cudaStream_t work;
  cudaStreamCreateWithFlags(&work, cudaStreamNonBlocking);
  int *scratch = nullptr, *total = nullptr;
  cudaMallocAsync(&total, sizeof(int), work);
  cudaMallocAsync(&scratch, 256 * sizeof(int), work);
  cudaMemsetAsync(total, 0, sizeof(int), work);
  cudaStreamSynchronize(work);

  stage<<<1, 256, 0, work>>>(scratch);
  gather<<<1, 256, 0, work>>>(scratch, total);
#ifdef FIXED
  cudaStreamSynchronize(work);
#endif
  cudaFree(scratch);  // HAZARD

  int sum = 0;
  cudaMemcpyAsync(&sum, total, sizeof sum, cudaMemcpyDeviceToHost, work);
  cudaFreeAsync(total, work);
  cudaStreamSynchronize(work);
  cudaStreamDestroy(work);
  printf("sum=%d (correct: 32896), %s\n", sum, cudaGetErrorString(cudaGetLastError()));
}
