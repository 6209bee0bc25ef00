// expect: bounds global
// The last row reads the row below it, which lies in the next buffer.

__global__ void difference(const int *in, int *out) {
  int i = blockIdx.x * 32 + threadIdx.x;
#ifdef FIXED
  if (blockIdx.x == gridDim.x - 1) return;
#endif
  int below = in[i + 32];  // HAZARD
  out[i] = below - in[i];
}

int main() {
  int *buffers[3];
  for (int *&buffer : buffers) {
    cudaMalloc(&buffer, 256 * sizeof *buffer);
    cudaMemset(buffer, 0, 256 * sizeof *buffer);
  }
  difference<<<8, 32>>>(buffers[0], buffers[2]);
  return cudaDeviceSynchronize();
}
