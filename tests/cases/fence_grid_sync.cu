// expect: race global
// An array is reversed in place. A grid barrier precedes the reads, but only a block barrier
// separates them from the writes.
#include <cooperative_groups.h>

__global__ void reverse(int *data) {
  auto grid = cooperative_groups::this_grid();
  int i = grid.thread_rank(), n = grid.num_threads();
  data[i] = i;
  grid.sync();
  int value = data[n - 1 - i];  // HAZARD
#ifdef FIXED
  grid.sync();
#else
  __syncthreads();
#endif
  data[i] = value;  // HAZARD
}

int main() {
  int *data;
  cudaMalloc(&data, 1024);
  void *arguments[] = {&data};
  if (cudaLaunchCooperativeKernel(reverse, 4, 64, arguments)) return 1;
  return cudaDeviceSynchronize();
}
