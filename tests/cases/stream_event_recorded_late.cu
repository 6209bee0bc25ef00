// expect: race global
// A wait takes the event as it is at that moment; recording it later changes nothing.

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
  cudaEvent_t filled;
  cudaEventCreate(&filled);
  fill<<<1, 64, 0, first>>>(data);
  cudaStreamWaitEvent(second, filled);
  cudaEventRecord(filled, first);
#ifdef FIXED
  cudaEventSynchronize(filled);
#endif
  twice<<<1, 64, 0, second>>>(data, out);
  return cudaDeviceSynchronize();
}
