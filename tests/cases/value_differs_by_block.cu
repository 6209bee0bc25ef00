// expect: race global
// All threads of a block store one value, but each block stores another.

__global__ void claim(int *owner) {
#ifdef FIXED
  *owner = 1;
#else
  *owner = blockIdx.x;  // HAZARD
#endif
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  claim<<<2, 64>>>(cells);
  return cudaDeviceSynchronize();
}
