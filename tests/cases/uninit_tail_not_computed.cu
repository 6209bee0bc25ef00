// expect: uninit global
// The first grid is rounded down, so the last elements are never computed.

__global__ void squares(int *data, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) data[i] = i * i;
}

__global__ void twice(const int *data, int *out) {
  out[threadIdx.x] = 2 * data[threadIdx.x];  // HAZARD
}

int main() {
  int *data, *out;
  cudaMalloc(&data, 1024);
  cudaMalloc(&out, 1024);
#ifdef FIXED
  squares<<<(100 + 31) / 32, 32>>>(data, 100);
#else
  squares<<<100 / 32, 32>>>(data, 100);
#endif
  twice<<<1, 100>>>(data, out);
  return cudaDeviceSynchronize();
}
