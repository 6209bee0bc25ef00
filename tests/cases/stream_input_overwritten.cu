// expect: race global
// The next batch is copied into the buffer that the last kernel may still be reading.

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
  int *batch;
  cudaMallocHost(&batch, 1024);
  cudaEvent_t copied, used;
  cudaEventCreate(&copied);
  cudaEventCreate(&used);
  for (int i = 0; i < 4; i++) {
#ifdef FIXED
    cudaStreamWaitEvent(first, used);
#endif
    cudaMemcpyAsync(data, batch, 1024, cudaMemcpyHostToDevice, first);  // HAZARD
    cudaEventRecord(copied, first);
    cudaStreamWaitEvent(second, copied);
    twice<<<1, 64, 0, second>>>(data, out);
    cudaEventRecord(used, second);
  }
  return cudaDeviceSynchronize();
}
