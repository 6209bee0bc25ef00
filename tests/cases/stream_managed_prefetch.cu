// expect: clean
// A prefetch moves managed memory while a kernel uses it, and changes no value.
#include <cstdio>

__global__ void twice(int *data) {
  data[threadIdx.x] *= 2;
  if (threadIdx.x == 1) printf("%d\n", data[1]);
}

int main() {
  int *data;
  cudaMallocManaged(&data, 256);
  for (int i = 0; i < 64; i++) data[i] = i;
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaMemPrefetchAsync(data, 256, cudaMemLocation{cudaMemLocationTypeDevice, 0}, 0, first);
  twice<<<1, 64, 0, second>>>(data);
  return cudaDeviceSynchronize();
}
