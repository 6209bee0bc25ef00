// expect: clean none
// Rounds that read a block's part of the table alternate with rounds that write it. In those, the
// keys say that there is nothing to read.

__global__ void relax(const int *keys, const int *table, int *out, int rounds) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; round++) {
    int key = keys[round * gridDim.x * blockDim.x + thread];
    if (key >= 0) sum += table[key];
    if (round % 2) out[thread] = sum;
    __syncthreads();
  }
}

int main() {
  constexpr int BLOCK = 128, THREADS = 4 * BLOCK, ROUNDS = 6;
  static int host[ROUNDS][THREADS];
  for (int round = 0; round < ROUNDS; round++)
    for (int i = 0; i < THREADS; i++) host[round][i] = round % 2 ? -1 : i / BLOCK * BLOCK + (i * i + round) % BLOCK;
  int *keys, *table;
  cudaMalloc(&keys, sizeof host);
  cudaMalloc(&table, THREADS * sizeof *table);
  cudaMemcpy(keys, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemset(table, 0, THREADS * sizeof *table);
  relax<<<THREADS / BLOCK, BLOCK>>>(keys, table, table, ROUNDS);
  return cudaDeviceSynchronize();
}
