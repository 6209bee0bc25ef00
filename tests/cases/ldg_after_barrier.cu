// expect: race global
// A block reads with __ldg what it has just written. No barrier makes that visible to such a load.

__global__ void mirror(int *scratch, int *out) {
  __shared__ int from[64];  // Keeps the compiler from moving the load above the barrier.
  from[63 - threadIdx.x] = threadIdx.x;
  scratch[threadIdx.x] = clock();  // HAZARD
  __syncthreads();
#ifdef FIXED
  out[threadIdx.x] = scratch[from[threadIdx.x]];
#else
  out[threadIdx.x] = __ldg(&scratch[from[threadIdx.x]]);  // HAZARD
#endif
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  mirror<<<1, 64>>>(cells, cells + 64);
  return cudaDeviceSynchronize();
}
