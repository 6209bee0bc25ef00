// expect: uninit global
// A copy is given a count where it needs bytes.

__global__ void twice(const int *data, int *out) {
  out[threadIdx.x] = 2 * data[threadIdx.x];  // HAZARD
}

int main() {
  int *data, *out;
  cudaMalloc(&data, 1024);
  cudaMalloc(&out, 1024);
  int host[64] = {};
#ifdef FIXED
  cudaMemcpy(data, host, sizeof host, cudaMemcpyHostToDevice);
#else
  cudaMemcpy(data, host, 64, cudaMemcpyHostToDevice);
#endif
  twice<<<1, 64>>>(data, out);
  return cudaDeviceSynchronize();
}
