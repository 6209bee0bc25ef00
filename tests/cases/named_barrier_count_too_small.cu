// expect: race shared
// Four warps come to a barrier that counts two, so each neighbour may pass it with another.

#ifdef FIXED
#define THREADS 128
#else
#define THREADS 64
#endif

__global__ void swap(int *out) {
  __shared__ int tile[128];
  tile[threadIdx.x] = threadIdx.x;  // HAZARD
  asm volatile("bar.sync 1, %0;" ::"n"(THREADS)
               : "memory");
  out[threadIdx.x] = tile[threadIdx.x ^ 32];  // HAZARD
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  swap<<<1, 128>>>(cells);
  return cudaDeviceSynchronize();
}
