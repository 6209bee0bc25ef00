// expect: bounds global
// Some indices are one too large, and the next buffer begins right there.

__global__ void gather(const unsigned *indices, const int *table, int *out, int rounds) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
  for (int round = 0; round < rounds; round++)
    sum += table[indices[round * gridDim.x * blockDim.x + thread]];  // HAZARD
  out[thread] = sum;
}

int main() {
  constexpr int WORDS = 128, THREADS = 512, ROUNDS = 32;
  static unsigned host[THREADS * ROUNDS];
  unsigned *indices, random = 1;
  for (unsigned &index : host) index = ((random = random * 1664525 + 1013904223) >> 16) % WORDS;
#ifndef FIXED
  for (int i = 1; i <= 5; i++) host[THREADS * ROUNDS - 700 * i] = WORDS;
#endif
  int *table, *out;
  cudaMalloc(&table, WORDS * sizeof *table);
  cudaMalloc(&indices, sizeof host);
  cudaMalloc(&out, THREADS * sizeof *out);
  cudaMemcpy(indices, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemset(table, 0, WORDS * sizeof *table);
  gather<<<THREADS / 64, 64>>>(indices, table, out, ROUNDS);
  return cudaDeviceSynchronize();
}
