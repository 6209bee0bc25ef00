// expect: race global
// The last block adds up volatile parts, which their blocks have not released. With that one fence
// this is the example in the CUDA programming guide.

__global__ void sum(volatile int *parts, unsigned *count, int *out) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    parts[blockIdx.x] = blockIdx.x;  // HAZARD
#ifdef FIXED
    __threadfence();
#endif
    is_last = atomicInc(count, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) atomicAdd(out, parts[threadIdx.x]);  // HAZARD
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  sum<<<8, 64>>>(cells, (unsigned *)cells + 32, cells + 64);
  return cudaDeviceSynchronize();
}
