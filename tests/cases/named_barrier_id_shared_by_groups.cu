// expect: race shared
// Two groups of two warps both use barrier 1 with a count of 64. A barrier only counts arrivals,
// so any two warps complete it: here warps 0 and 2, while their partners have not stored yet.
#include <cstdio>
#include <cuda_runtime.h>

__global__ void swap_in_groups(int* out) {
  __shared__ int tile[128];
  int t = threadIdx.x;
  tile[t] = 0;
  __syncthreads();
  if (t & 32) __nanosleep(200000);
  tile[t] = t + 1;  // HAZARD
#ifdef FIXED
  int id = 1 + t / 64;
#else
  int id = 1;
#endif
  asm volatile("barrier.sync %0, 64;" ::"r"(id)
               : "memory");
  out[t] = tile[t ^ 32];  // HAZARD
}

int main() {
  int *out = nullptr, first = 0;
  cudaMalloc(&out, 128 * sizeof(int));
  swap_in_groups<<<1, 128>>>(out);
  cudaMemcpy(&first, out, sizeof first, cudaMemcpyDeviceToHost);
  printf("out[0]=%d (correct: 33), %s\n", first, cudaGetErrorString(cudaGetLastError()));
}
