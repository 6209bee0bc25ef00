// expect: race global
// A lock between blocks guards a volatile total, and its fences reach only one block.

#ifdef FIXED
#define ACQUIRE __threadfence
#define RELEASE __threadfence
#else
#define ACQUIRE __threadfence_block
#define RELEASE __threadfence_block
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
