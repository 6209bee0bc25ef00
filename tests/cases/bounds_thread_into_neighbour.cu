// expect: bounds global
// The guard lets one thread too many through, and the next buffer begins right there.

__global__ void clear(int *data, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
#ifdef FIXED
  if (i < n) data[i] = 0;
#else
  if (i <= n) data[i] = 0;  // HAZARD
#endif
}

int main() {
  int *buffers[3];
  for (int *&buffer : buffers) {
    cudaMalloc(&buffer, 256 * sizeof *buffer);
    cudaMemset(buffer, 0, 256 * sizeof *buffer);
  }
  clear<<<3, 128>>>(buffers[0], 256);
  return cudaDeviceSynchronize();
}
