// expect: race global
// One block takes a volatile total while the others may still be adding to it.

__global__ void sum(int *total, int *count, int *out) {
  atomicAdd(total, blockIdx.x);  // HAZARD
#ifdef FIXED
  __threadfence();
  if (atomicAdd(count, 1) != gridDim.x - 1) return;
#else
  if (blockIdx.x != gridDim.x - 1) return;
#endif
  *out = *(volatile int *)total;  // HAZARD
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  sum<<<8, 1>>>(cells, cells + 32, cells + 64);
  return cudaDeviceSynchronize();
}
