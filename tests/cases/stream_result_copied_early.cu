// expect: race global
// cudaMemcpy waits for blocking streams only.

__global__ void fill(int *data) {
  data[threadIdx.x] = threadIdx.x;  // HAZARD
}

int main() {
  int *data;
  cudaMalloc(&data, 1024);
  cudaMemset(data, 0, 1024);
  cudaDeviceSynchronize();
  int result[64];
  cudaStream_t stream;
#ifdef FIXED
  cudaStreamCreateWithPriority(&stream, cudaStreamDefault, 0);
#else
  cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, 0);
#endif
  fill<<<1, 64, 0, stream>>>(data);
  cudaMemcpy(result, data, sizeof result, cudaMemcpyDeviceToHost);  // HAZARD
  return cudaDeviceSynchronize();
}
