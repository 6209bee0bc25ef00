// expect: clean
// Two streams take their scratch memory from one pool, which may give both the same address.

__global__ void fill(int *data) {
  data[threadIdx.x] = threadIdx.x;
}

int main() {
  int *scratch;
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  for (int round = 0; round < 8; round++) {
    cudaStream_t stream = round % 2 ? second : first;
    cudaMallocAsync(&scratch, 256 << round % 3, stream);
    fill<<<1, 64, 0, stream>>>(scratch);
    cudaFreeAsync(scratch, stream);
  }
  return cudaDeviceSynchronize();
}
