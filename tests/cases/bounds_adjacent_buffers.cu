// expect: clean none
// One site serves buffers that lie side by side: in full, by turns, and in part from a table.

struct Pair {
  int *data[2];
};

__global__ void clear_both(Pair pair) {
  pair.data[blockIdx.x][threadIdx.x] = 0;
}

__global__ void concatenate(const int *a, const int *b, int *out, int n) {
  for (int i = threadIdx.x; i < 2 * n; i += blockDim.x) out[i % n] += (i < n ? a + i : b + i - n)[0];
}

__global__ void clear_some(int *const *table, const int *lengths) {
  if (threadIdx.x < lengths[blockIdx.x]) table[blockIdx.x][threadIdx.x] = 0;
}

int main() {
  int *buffers[3], **table, *lengths, used[] = {256, 256, 40};
  for (int *&buffer : buffers) {
    cudaMalloc(&buffer, 256 * sizeof *buffer);
    cudaMemset(buffer, 0, 256 * sizeof *buffer);
  }
  cudaMalloc(&table, sizeof buffers);
  cudaMalloc(&lengths, sizeof used);
  cudaMemcpy(table, buffers, sizeof buffers, cudaMemcpyHostToDevice);
  cudaMemcpy(lengths, used, sizeof used, cudaMemcpyHostToDevice);
  clear_both<<<2, 256>>>({buffers[0], buffers[1]});
  concatenate<<<1, 64>>>(buffers[0], buffers[1], buffers[2], 256);
  clear_some<<<3, 256>>>(table, lengths);
  return cudaDeviceSynchronize();
}
