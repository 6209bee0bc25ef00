// expect: race global
// The host waits for the stream that has no work.

__global__ void fill(int *data) {
  data[threadIdx.x] = threadIdx.x;  // HAZARD
}

__global__ void twice(const int *data, int *out) {
  out[threadIdx.x] = 2 * data[threadIdx.x];  // HAZARD
}

int main() {
  int *data, *out;
  cudaMalloc(&data, 1024);
  cudaMalloc(&out, 1024);
  cudaMemset(data, 0, 1024);
  cudaDeviceSynchronize();
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  fill<<<1, 64, 0, first>>>(data);
#ifdef FIXED
  cudaStreamSynchronize(first);
#else
  cudaStreamSynchronize(second);
#endif
  twice<<<1, 64, 0, second>>>(data, out);
  return cudaDeviceSynchronize();
}
