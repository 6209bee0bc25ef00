// expect: race global
// flags: -lcuda
// A ring is mapped twice in a row, so that it wraps by itself. One stream writes past the end, which is
// the ring's start, while a kernel in another stream reads there.
#include <cstdio>
#include <cuda.h>
#include <cuda_runtime.h>

__global__ void consume(const int* slot, int* out) {
  for (long long start = clock64(); clock64() - start < 20000000;) {
  }
  out[threadIdx.x] = slot[threadIdx.x];  // HAZARD
}
__global__ void produce(int* slot) {
  slot[threadIdx.x] = 9;  // HAZARD
}

int main() {
  int *out, result = -1;
  cudaMalloc(&out, 256);
  CUmemAllocationProp what = {CU_MEM_ALLOCATION_TYPE_PINNED};
  what.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  CUmemAccessDesc access = {what.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle memory;
  CUdeviceptr ring = 0;
  size_t size = 0;
  if (cuMemGetAllocationGranularity(&size, &what, CU_MEM_ALLOC_GRANULARITY_MINIMUM) ||
      cuMemCreate(&memory, size, &what, 0) || cuMemAddressReserve(&ring, 2 * size, 0, 0, 0) ||
      cuMemMap(ring, size, 0, memory, 0) || cuMemMap(ring + size, size, 0, memory, 0) ||
      cuMemSetAccess(ring, 2 * size, &access, 1))
    return puts("cannot map the ring"), 0;
  cudaMemset((void*)ring, 0, 256);
  cudaFuncAttributes loaded;
  cudaFuncGetAttributes(&loaded, consume), cudaFuncGetAttributes(&loaded, produce);
  cudaStream_t a, b;
  cudaStreamCreateWithFlags(&a, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&b, cudaStreamNonBlocking);
  cudaDeviceSynchronize();

  consume<<<1, 64, 0, a>>>((int*)ring, out);
#ifdef FIXED
  cudaStreamSynchronize(a);
#endif
  produce<<<1, 64, 0, b>>>((int*)(ring + size));

  cudaDeviceSynchronize();
  cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  printf("out=%d (correct: 0), %s\n", result, cudaGetErrorString(cudaGetLastError()));
}
