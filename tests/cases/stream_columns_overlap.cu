// expect: race global
// Two streams fill the left and the right columns of a matrix, and one takes a column too many.

__global__ void fill(int *data) {
  data[threadIdx.x] = threadIdx.x;
}

int main() {
  int *data, *out;
  cudaMalloc(&data, 1024);
  cudaMalloc(&out, 1024);
  fill<<<1, 256>>>(data);
  cudaDeviceSynchronize();
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
#ifdef FIXED
  const int left = 32;
#else
  const int left = 36;
#endif
  cudaMemset2DAsync(out, 64, 0, left, 16, first);                                      // HAZARD
  cudaMemcpy2DAsync(out + 8, 64, data, 32, 32, 16, cudaMemcpyDeviceToDevice, second);  // HAZARD
  return cudaDeviceSynchronize();
}
