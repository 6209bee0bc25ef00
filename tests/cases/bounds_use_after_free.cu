// expect: bounds global
// A kernel reads a buffer that has been freed. Its neighbour keeps the page mapped.

__global__ void twice(const int *data, int *out) {
  out[threadIdx.x] = 2 * data[threadIdx.x];  // HAZARD
}

int main() {
  int *out, *data;
  cudaMalloc(&out, 1024);
  cudaMalloc(&data, 1024);
  cudaMemset(data, 0, 1024);
#ifndef FIXED
  cudaFree(data);
#endif
  twice<<<1, 64>>>(data, out);
  return cudaDeviceSynchronize();
}
