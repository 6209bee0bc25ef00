// expect: uninit global
// Two launches read the same addresses, but the second table lacks its last word.

__global__ void gather(const unsigned *indices, const int *table, int *out, int rounds) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
  for (int round = 0; round < rounds; round++)
    sum += table[indices[round * gridDim.x * blockDim.x + thread]];  // HAZARD
  out[thread] = sum;
}

int main() {
  constexpr int WORDS = 64, THREADS = 512, ROUNDS = 16;
#ifdef FIXED
  constexpr int CLEARED[] = {WORDS, WORDS};
#else
  constexpr int CLEARED[] = {WORDS, WORDS - 1};
#endif
  static unsigned host[THREADS * ROUNDS];
  unsigned *indices, random = 1;
  for (unsigned &index : host) index = ((random = random * 1664525 + 1013904223) >> 16) % WORDS;
  int *table, *out;
  cudaMalloc(&indices, sizeof host);
  cudaMalloc(&out, THREADS * sizeof *out);
  cudaMemcpy(indices, host, sizeof host, cudaMemcpyHostToDevice);
  for (int cleared : CLEARED) {
    cudaMalloc(&table, WORDS * sizeof *table);
    cudaMemset(table, 0, cleared * sizeof *table);
    gather<<<THREADS / 64, 64>>>(indices, table, out, ROUNDS);
    cudaFree(table);
  }
  return cudaDeviceSynchronize();
}
