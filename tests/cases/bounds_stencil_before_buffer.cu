// expect: bounds global
// The first thread's left neighbour is the last element of the buffer before.

__global__ void difference(const int *in, int *out) {
  int i = threadIdx.x;
#ifdef FIXED
  if (i == 0) return;
#endif
  int left = in[i - 1];  // HAZARD
  out[i] = in[i] - left;
}

int main() {
  int *buffers[3];
  for (int *&buffer : buffers) {
    cudaMalloc(&buffer, 256 * sizeof *buffer);
    cudaMemset(buffer, 0, 256 * sizeof *buffer);
  }
  difference<<<1, 256>>>(buffers[1], buffers[2]);
  return cudaDeviceSynchronize();
}
