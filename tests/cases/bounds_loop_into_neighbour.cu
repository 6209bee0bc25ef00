// expect: bounds global
// A loop takes one element too many, which is the first of the next buffer.

__global__ void sum(const int *in, int *out, int n) {
  int total = 0;
#ifdef FIXED
  for (int i = 0; i < n; i++) total += in[i];
#else
  for (int i = 0; i <= n; i++) total += in[i];  // HAZARD
#endif
  *out = total;
}

int main() {
  int *buffers[3];
  for (int *&buffer : buffers) {
    cudaMalloc(&buffer, 256 * sizeof *buffer);
    cudaMemset(buffer, 0, 256 * sizeof *buffer);
  }
  sum<<<1, 1>>>(buffers[0], buffers[2], 256);
  return cudaDeviceSynchronize();
}
