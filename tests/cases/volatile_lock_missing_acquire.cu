// expect: race global
// A lock guards a volatile total, and has a fence only where it is released.

#ifdef FIXED
#define ACQUIRE __threadfence
#define RELEASE __threadfence
#else
#define ACQUIRE()
#define RELEASE __threadfence
#endif

__global__ void add(int *lock, volatile int *total) {
  while (atomicCAS(lock, 0, 1)) __nanosleep(100);
  ACQUIRE();
  *total = *total + blockIdx.x;  // HAZARD
  RELEASE();
  atomicExch(lock, 0);
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  add<<<4, 1>>>(cells, cells + 32);
  return cudaDeviceSynchronize();
}
