// expect: race global
// A spin lock has a fence before it is given back, but none after it is taken.

__global__ void add(int *lock, int *total) {
  if (threadIdx.x % 32) return;
  while (atomicCAS(lock, 0, 1)) __nanosleep(100);
#ifdef FIXED
  __threadfence();
#endif
  *total += blockIdx.x;  // HAZARD
  __threadfence();
  atomicExch(lock, 0);
}

int main() {
  int *lock, *total;
  cudaMalloc(&lock, 4);
  cudaMalloc(&total, 4);
  cudaMemset(lock, 0, 4);
  cudaMemset(total, 0, 4);
  add<<<4, 64>>>(lock, total);
  return cudaDeviceSynchronize();
}
