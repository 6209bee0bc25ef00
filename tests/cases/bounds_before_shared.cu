// expect: bounds shared
// The first thread has no neighbour to its left.

__global__ void differences(int *out, int first) {
  __shared__ int cells[64];
  int t = threadIdx.x;
  cells[t] = t * t;
  __syncthreads();
  if (t >= first) out[t] = cells[t] - cells[t - 1];  // HAZARD
}

int main() {
  int *out;
  cudaMalloc(&out, 1024);
#ifdef FIXED
  differences<<<1, 64>>>(out, 1);
#else
  differences<<<1, 64>>>(out, 0);
#endif
  return cudaDeviceSynchronize();
}
