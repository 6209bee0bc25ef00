// expect: race global
// The last block to arrive adds up the partial sums. Every block resets the counter for the next
// launch, but only the last one knows that the others are done with it.

__global__ void grid_sum(int *partial, int *arrived, int *total) {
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
#else
  *arrived = 0;  // HAZARD
#endif
}

int main() {
  int *partial, *arrived, *total;
  cudaMalloc(&partial, 32);
  cudaMalloc(&arrived, 4);
  cudaMalloc(&total, 4);
  cudaMemset(arrived, 0, 4);
  for (int i = 0; i < 2; i++) grid_sum<<<8, 1>>>(partial, arrived, total);
  return cudaDeviceSynchronize();
}
