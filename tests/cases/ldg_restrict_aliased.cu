// expect: race global
// One buffer is passed as both arguments, so the compiler reads it by ld.global.nc after a write.

#ifdef FIXED
#define RESTRICT
#else
#define RESTRICT __restrict__
#endif

__global__ void smooth(const int *RESTRICT in, int *RESTRICT data, int *RESTRICT out) {
  __shared__ int from[64];  // Keeps the compiler from moving the load above the barrier.
  from[threadIdx.x ^ 32] = threadIdx.x;
  data[threadIdx.x] = threadIdx.x;  // HAZARD
  __syncthreads();
  out[threadIdx.x] = in[from[threadIdx.x]];  // HAZARD
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  smooth<<<1, 64>>>(cells, cells, cells + 64);
  return cudaDeviceSynchronize();
}
