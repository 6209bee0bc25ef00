// expect: uninit shared
// The last block does not clear its last bin.

constexpr int BINS = 64;

__global__ void count(const unsigned *keys, unsigned *totals, int rounds) {
  __shared__ unsigned bins[BINS];
  int thread = blockIdx.x * BINS + threadIdx.x;
#ifndef FIXED
  if (thread < gridDim.x * BINS - 1)
#endif
    bins[threadIdx.x] = 0;
  __syncthreads();
  for (int round = 0; round < rounds; round++)
    atomicAdd(&bins[keys[round * gridDim.x * BINS + thread]], 1);  // HAZARD
  __syncthreads();
  totals[thread] = bins[threadIdx.x];
}

int main() {
  constexpr int THREADS = 4 * BINS, ROUNDS = 64;
  static unsigned host[THREADS * ROUNDS];
  unsigned *keys, *totals, random = 1;
  for (unsigned &key : host) key = ((random = random * 1664525 + 1013904223) >> 16) % BINS;
  cudaMalloc(&keys, sizeof host);
  cudaMalloc(&totals, THREADS * sizeof *totals);
  cudaMemcpy(keys, host, sizeof host, cudaMemcpyHostToDevice);
  count<<<THREADS / BINS, BINS>>>(keys, totals, ROUNDS);
  return cudaDeviceSynchronize();
}
