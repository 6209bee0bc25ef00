// expect: race global
// A variable gets its next value while a kernel in another stream may be reading it.

__device__ int factor = 2;

__global__ void scale(int *out) {
  out[threadIdx.x] = factor * threadIdx.x;  // HAZARD
}

int main() {
  int *out, next = 3;
  cudaMalloc(&out, 1024);
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  scale<<<1, 64, 0, first>>>(out);
#ifdef FIXED
  second = first;
#endif
  cudaMemcpyToSymbolAsync(factor, &next, 4, 0, cudaMemcpyHostToDevice, second);  // HAZARD
  return cudaDeviceSynchronize();
}
