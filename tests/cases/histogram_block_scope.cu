// expect: race global
// All blocks count into global bins with an atomic whose scope is the block.

__global__ void count(const unsigned *keys, unsigned *bins, int rounds) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x;
  for (int round = 0; round < rounds; round++)
#ifdef FIXED
    atomicAdd(&bins[keys[round * gridDim.x * blockDim.x + thread]], 1);
#else
    atomicAdd_block(&bins[keys[round * gridDim.x * blockDim.x + thread]], 1);  // HAZARD
#endif
}

int main() {
  constexpr int BINS = 64, THREADS = 256, ROUNDS = 32;
  static unsigned host[THREADS * ROUNDS];
  unsigned *keys, *bins, random = 1;
  for (unsigned &key : host) key = ((random = random * 1664525 + 1013904223) >> 16) % BINS;
  cudaMalloc(&keys, sizeof host);
  cudaMalloc(&bins, BINS * sizeof *bins);
  cudaMemcpy(keys, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemset(bins, 0, BINS * sizeof *bins);
  count<<<THREADS / 64, 64>>>(keys, bins, ROUNDS);
  return cudaDeviceSynchronize();
}
