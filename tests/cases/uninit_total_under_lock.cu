// expect: uninit global
// A lock orders all additions to a total that nothing has zeroed.

__global__ void add(int *lock, int *total) {
  while (atomicCAS(lock, 0, 1)) __nanosleep(100);
  __threadfence();
  *total += blockIdx.x;  // HAZARD
  __threadfence();
  atomicExch(lock, 0);
}

int main() {
  int *lock, *total;
  cudaMalloc(&lock, sizeof *lock);
  cudaMalloc(&total, sizeof *total);
  cudaMemset(lock, 0, sizeof *lock);
#ifdef FIXED
  cudaMemset(total, 0, sizeof *total);
#endif
  add<<<4, 1>>>(lock, total);
  return cudaDeviceSynchronize();
}
