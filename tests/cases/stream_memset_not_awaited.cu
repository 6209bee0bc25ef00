// expect: race global
// cudaMemset returns at once, and a non-blocking stream does not wait for the default stream.

__global__ void fill(int *data) {
  data[threadIdx.x] = threadIdx.x;  // HAZARD
}

int main() {
  int *data;
  cudaMalloc(&data, 1024);
  cudaMemset(data, 0, 1024);
  cudaDeviceSynchronize();
  cudaStream_t stream;
#ifdef FIXED
  cudaStreamCreate(&stream);
#else
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
#endif
  cudaMemset(data, 1, 1024);  // HAZARD
  fill<<<1, 64, 0, stream>>>(data);
  return cudaDeviceSynchronize();
}
