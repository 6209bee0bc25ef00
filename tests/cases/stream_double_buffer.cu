// expect: race global
// Copies run ahead of the kernels through two buffers, and do not wait until one is free again.

__global__ void add(const int *batch, int *sums) {
  sums[threadIdx.x] += batch[threadIdx.x];  // HAZARD
}

int main() {
  int *input, *buffers, *sums;
  cudaMallocHost(&input, 6 * 256);
  cudaMalloc(&buffers, 2 * 256);
  cudaMalloc(&sums, 256);
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEvent_t full[2], empty[2];
  for (int i = 0; i < 2; i++) {
    cudaEventCreateWithFlags(&full[i], cudaEventDisableTiming);
    cudaEventCreateWithFlags(&empty[i], cudaEventDisableTiming);
  }
  cudaMemsetAsync(sums, 0, 256, second);
  for (int round = 0; round < 6; round++) {
    int *buffer = buffers + round % 2 * 64;
#ifdef FIXED
    cudaStreamWaitEvent(first, empty[round % 2]);
#endif
    cudaMemcpyAsync(buffer, input + round * 64, 256, cudaMemcpyHostToDevice, first);  // HAZARD
    cudaEventRecord(full[round % 2], first);
    cudaStreamWaitEvent(second, full[round % 2]);
    add<<<1, 64, 0, second>>>(buffer, sums);
    cudaEventRecord(empty[round % 2], second);
  }
  cudaMemcpyAsync(input, sums, 256, cudaMemcpyDeviceToHost, second);
  return cudaDeviceSynchronize();
}
