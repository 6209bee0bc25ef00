// expect: race global
// The last block to arrive adds up the partial sums. The first block resets the counter for the
// next launch, but only the last to arrive knows that the others are done with it.

__global__ void grid_sum(int *partial, int *arrived, int *total) {
#ifndef FIXED
  if (threadIdx.x == 32 && blockIdx.x == 0) *arrived = 0;  // HAZARD
#endif
  if (threadIdx.x > 0) return;
  partial[blockIdx.x] = blockIdx.x;
  __threadfence();
  bool last = atomicAdd(arrived, 1) == gridDim.x - 1;  // HAZARD
  if (last) {
    __threadfence();
    int sum = 0;
    for (int b = 0; b < gridDim.x; b++) sum += partial[b];
    *total = sum;
  }
#ifdef FIXED
  if (last) *arrived = 0;
#endif
}

int main() {
  int *partial, *arrived, *total;
  cudaMalloc(&partial, 32);
  cudaMalloc(&arrived, 4);
  cudaMalloc(&total, 4);
  cudaMemset(arrived, 0, 4);
  for (int i = 0; i < 2; i++) grid_sum<<<8, 64>>>(partial, arrived, total);
  return cudaDeviceSynchronize();
}
