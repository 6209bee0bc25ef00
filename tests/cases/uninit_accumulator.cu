// expect: uninit global
// A kernel adds to an output that nothing has set.

__global__ void accumulate(int *sums, int rounds) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
#ifdef FIXED
  sums[t] = 0;
  __syncthreads();
#endif
  for (int r = 0; r < rounds; r++) {
    sums[t] += r;  // HAZARD
    __syncthreads();
  }
}

int main() {
  int *sums;
  cudaMalloc(&sums, 1024);
  accumulate<<<4, 64>>>(sums, 3);
  return cudaDeviceSynchronize();
}
