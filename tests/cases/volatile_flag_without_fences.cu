// expect: race global
// Both the value and its flag are volatile, which does not keep the flag behind the value.

#ifdef FIXED
#define FENCE() __threadfence()
#else
#define FENCE()
#endif

__global__ void hand_over(volatile int *value, volatile int *ready, int *out) {
  if (blockIdx.x == 0) {
    *value = clock();  // HAZARD
    FENCE();
    *ready = 1;
  } else {
    while (!*ready) continue;
    FENCE();
    *out = *value;  // HAZARD
  }
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  hand_over<<<2, 1>>>(cells, cells + 32, cells + 64);
  return cudaDeviceSynchronize();
}
