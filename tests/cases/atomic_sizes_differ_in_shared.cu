// expect: race shared
// One warp exchanges a whole 64-bit word while another adds to its upper half.

__global__ void update(int *out) {
  __shared__ unsigned long long word;
  if (threadIdx.x == 0) word = 0;
  __syncthreads();
  if (threadIdx.x == 0) atomicExch(&word, 5ull);  // HAZARD
#ifdef FIXED
  __syncthreads();
#endif
  if (threadIdx.x == 32) atomicAdd((unsigned *)&word + 1, clock());  // HAZARD
  __syncthreads();
  out[threadIdx.x] = word >> 32;
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  update<<<1, 64>>>(cells);
  return cudaDeviceSynchronize();
}
