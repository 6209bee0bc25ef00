// expect: race global
// Each warp stores the number of its last round, and their loops differ in length.

__global__ void count(const int *lengths, volatile int *ticks, int *last) {
#pragma unroll 1
  for (int round = 0; round <= lengths[0] + threadIdx.x / 32; round++) {
#ifdef FIXED
    if (ticks[round] == 0) *last = 1;
#else
    if (ticks[round] == 0) *last = round;  // HAZARD
#endif
  }
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  count<<<1, 64>>>(cells, cells + 32, cells + 64);
  return cudaDeviceSynchronize();
}
