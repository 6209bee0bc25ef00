// expect: uninit shared
// Each thread clears one bin, but there are more bins than threads.

__global__ void histogram(int *out) {
  __shared__ int bins[128];
#ifdef FIXED
  for (int i = threadIdx.x; i < 128; i += blockDim.x) bins[i] = 0;
#else
  bins[threadIdx.x] = 0;
#endif
  __syncthreads();
  atomicAdd(&bins[threadIdx.x * 7 % 128], 1);  // HAZARD
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x];
}

int main() {
  int *out;
  cudaMalloc(&out, 1024);
  histogram<<<1, 64>>>(out);
  return cudaDeviceSynchronize();
}
