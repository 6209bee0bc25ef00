// expect: barrier none
// The lanes beyond the data have returned, and the sum still adds what it shuffles from them.
// engine: inline

__global__ void sum(const int *in, int *out, int n) {
#ifdef FIXED
  int value = threadIdx.x < n ? in[threadIdx.x] : 0;
#else
  if (threadIdx.x >= n) return;
  int value = in[threadIdx.x];
#endif
  for (int step = 16; step; step /= 2) value += __shfl_down_sync(0xffffffff, value, step);  // HAZARD
  if (threadIdx.x == 0) *out = value;
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  sum<<<1, 32>>>(cells, cells + 32, 20);
  return cudaDeviceSynchronize();
}
