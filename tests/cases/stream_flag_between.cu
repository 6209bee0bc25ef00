// expect: clean
// One stream waits for the other with a kernel that polls a flag. The trace cannot show that.

__global__ void fill(int *data) {
  data[threadIdx.x] = threadIdx.x;
}

__global__ void raise_flag(int *flag) {
  atomicExch(flag, 1);
}

__global__ void await_flag(int *flag) {
  while (atomicAdd(flag, 0) == 0) continue;
}

int main() {
  int *data, *flag;
  cudaMalloc(&data, 1024);
  cudaMalloc(&flag, 4);
  cudaMemset(flag, 0, 4);
  cudaDeviceSynchronize();
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  fill<<<1, 64, 0, first>>>(data);
  raise_flag<<<1, 1, 0, first>>>(flag);
  await_flag<<<1, 1, 0, second>>>(flag);
  fill<<<1, 64, 0, second>>>(data);
  return cudaDeviceSynchronize();
}
