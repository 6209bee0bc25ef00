// expect: bounds global
// The guard lets one thread too many through.

__global__ void clear(int *data, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
#ifdef FIXED
  if (i >= n) return;
#else
  if (i > n) return;
#endif
  data[i] = 0;  // HAZARD
}

int main() {
  int *data;
  cudaMalloc(&data, 100 * sizeof *data);
  clear<<<2, 64>>>(data, 100);
  return cudaDeviceSynchronize();
}
