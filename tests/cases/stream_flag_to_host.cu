// expect: clean
// The host polls a flag in mapped memory before it goes on. The trace cannot show that.

__global__ void fill(int *data) {
  data[threadIdx.x] = threadIdx.x;
}

__global__ void raise_flag(volatile int *flag) {
  *flag = 1;
}

int main() {
  int *data, *flag;
  cudaMalloc(&data, 1024);
  cudaHostAlloc(&flag, 4, cudaHostAllocMapped);
  *flag = 0;
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  fill<<<1, 64, 0, first>>>(data);
  raise_flag<<<1, 1, 0, first>>>(flag);
  while (*(volatile int *)flag == 0) continue;
  fill<<<1, 64, 0, second>>>(data);
  return cudaDeviceSynchronize();
}
