// expect: race global
// A kernel gathers from a table, and then twice as a graph. Another stream clears one word of the
// table afterwards, and has waited for all but the last of these.

__global__ void gather(const unsigned *indices, const int *table, int *out, int rounds) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
  for (int round = 0; round < rounds; round++)
    sum += table[indices[round * gridDim.x * blockDim.x + thread]];  // HAZARD
  out[thread] = sum;
}

__global__ void clear(int *word) {
  *word = 0;  // HAZARD
}

int main() {
  constexpr int WORDS = 64, THREADS = 512, ROUNDS = 16;
  static unsigned host[THREADS * ROUNDS];
  unsigned *indices, random = 1;
  for (unsigned &index : host) index = ((random = random * 1664525 + 1013904223) >> 16) % WORDS;
  int *table, *out;
  cudaMalloc(&indices, sizeof host);
  cudaMalloc(&table, WORDS * sizeof *table);
  cudaMalloc(&out, THREADS * sizeof *out);
  cudaMemcpy(indices, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemset(table, 0, WORDS * sizeof *table);
  cudaStream_t reader, writer;
  cudaStreamCreate(&reader);
  cudaStreamCreate(&writer);
  gather<<<THREADS / 64, 64, 0, reader>>>(indices, table, out, ROUNDS);

  cudaGraph_t graph;
  cudaGraphExec_t instance;
  cudaStreamBeginCapture(reader, cudaStreamCaptureModeGlobal);
  gather<<<THREADS / 64, 64, 0, reader>>>(indices, table, out, ROUNDS);
  cudaStreamEndCapture(reader, &graph);
  cudaGraphInstantiate(&instance, graph);
  cudaGraphLaunch(instance, reader);
  cudaStreamSynchronize(reader);
  cudaGraphLaunch(instance, reader);
#ifdef FIXED
  cudaStreamSynchronize(reader);
#endif
  clear<<<1, 1, 0, writer>>>(table + 17);
  return cudaDeviceSynchronize();
}
