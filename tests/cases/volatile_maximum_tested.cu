// expect: race global
// Each block tests a volatile maximum and then stores its own, so a larger one can be lost.

__global__ void raise(volatile int *maximum) {
  int own = 1 + blockIdx.x;
#ifdef FIXED
  if (*maximum < own) atomicMax(const_cast<int *>(maximum), own);
#else
  if (*maximum < own) *maximum = own;  // HAZARD
#endif
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  raise<<<8, 1>>>(cells);
  return cudaDeviceSynchronize();
}
