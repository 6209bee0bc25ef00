// expect: race global
// The output begins at the table's last word, which all blocks read again and again.

__global__ void gather(const unsigned *indices, const int *table, int *out, int rounds) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
  for (int round = 0; round < rounds; round++)
    sum += table[indices[round * gridDim.x * blockDim.x + thread]];  // HAZARD
  out[thread] = sum;                                                 // HAZARD
}

int main() {
  constexpr int WORDS = 64, THREADS = 512, ROUNDS = 32;
  static unsigned host[THREADS * ROUNDS];
  unsigned *indices, random = 1;
  for (unsigned &index : host) index = ((random = random * 1664525 + 1013904223) >> 16) % WORDS;
  int *table;
  cudaMalloc(&indices, sizeof host);
  cudaMalloc(&table, (WORDS + THREADS) * sizeof *table);
  cudaMemcpy(indices, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemset(table, 0, WORDS * sizeof *table);
#ifdef FIXED
  gather<<<THREADS / 64, 64>>>(indices, table, table + WORDS, ROUNDS);
#else
  gather<<<THREADS / 64, 64>>>(indices, table, table + WORDS - 1, ROUNDS);
#endif
  return cudaDeviceSynchronize();
}
