// expect: race global
// The event is recorded before the kernel that it should stand for.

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
  cudaEventRecord(filled, first);
  fill<<<1, 64, 0, first>>>(data);
#ifdef FIXED
  cudaEventRecord(filled, first);
#endif
  cudaStreamWaitEvent(second, filled);
  twice<<<1, 64, 0, second>>>(data, out);
  return cudaDeviceSynchronize();
}
