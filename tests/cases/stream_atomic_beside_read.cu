// expect: race global
// Two streams may add to a total at once, but it is read before both are done.

__global__ void add(int *total) {
  atomicAdd(total, threadIdx.x);  // HAZARD
}

int main() {
  int *data;
  cudaMalloc(&data, 1024);
  cudaMemset(data, 0, 1024);
  cudaDeviceSynchronize();
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  int total;
  add<<<2, 64, 0, first>>>(data);
  add<<<2, 64, 0, second>>>(data);
#ifdef FIXED
  cudaStreamSynchronize(second);
#endif
  cudaMemcpyAsync(&total, data, sizeof total, cudaMemcpyDeviceToHost, first);  // HAZARD
  return cudaDeviceSynchronize();
}
