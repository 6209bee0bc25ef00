// expect: race shared
// A block counts keys in two passes. The bins are read without a barrier after the second, which
// touches only bins that the first has touched.

constexpr int BINS = 64;

__global__ void count(const unsigned *keys, unsigned *totals, int passes, int rounds) {
  __shared__ unsigned bins[BINS];
  int thread = blockIdx.x * BINS + threadIdx.x;
  bins[threadIdx.x] = 0;
  for (int pass = 0; pass < passes; pass++) {
    __syncthreads();
    for (int round = 0; round < rounds; round++)
      atomicAdd(&bins[keys[round * gridDim.x * BINS + thread]], 1);  // HAZARD
  }
#ifdef FIXED
  __syncthreads();
#endif
  totals[thread] = bins[threadIdx.x];  // HAZARD
}

int main() {
  constexpr int THREADS = 2 * BINS, ROUNDS = 32;
  static unsigned host[THREADS * ROUNDS];
  unsigned *keys, *totals, random = 1;
  for (unsigned &key : host) key = ((random = random * 1664525 + 1013904223) >> 16) % BINS;
  cudaMalloc(&keys, sizeof host);
  cudaMalloc(&totals, THREADS * sizeof *totals);
  cudaMemcpy(keys, host, sizeof host, cudaMemcpyHostToDevice);
  count<<<THREADS / BINS, BINS>>>(keys, totals, 2, ROUNDS);
  return cudaDeviceSynchronize();
}
