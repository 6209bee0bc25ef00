// expect: race global
// cudaMemcpy within the GPU does not make the host wait.

__global__ void twice(const int *data, int *out) {
  out[threadIdx.x] = 2 * data[threadIdx.x];  // HAZARD
}

int main() {
  int *data, *out;
  cudaMalloc(&data, 1024);
  cudaMalloc(&out, 1024);
  cudaMemset(data, 0, 1024);
  cudaDeviceSynchronize();
  cudaStream_t first;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
#ifdef FIXED
  cudaMemcpy(data, data + 128, 512, cudaMemcpyDeviceToDevice);
  cudaStreamSynchronize(cudaStreamLegacy);
#else
  cudaMemcpy(data, data + 128, 512, cudaMemcpyDeviceToDevice);  // HAZARD
#endif
  twice<<<1, 64, 0, first>>>(data, out);
  return cudaDeviceSynchronize();
}
