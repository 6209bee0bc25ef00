// expect: race global
// Two warps store a constant each, which the compiler may turn into one store.

#ifdef FIXED
#define OTHER 1
#else
#define OTHER 2
#endif

__global__ void judge(int *verdict) {
  *verdict = threadIdx.x < 32 ? 1 : OTHER;  // HAZARD
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  judge<<<1, 64>>>(cells);
  return cudaDeviceSynchronize();
}
