// expect: barrier none
// Seventeen lanes meet with a mask that names sixteen.

__global__ void meet(int *out, unsigned mask) {
  if (threadIdx.x > 16) return;
  out[threadIdx.x] = 1;
  __syncwarp(mask);  // HAZARD
  out[32 + threadIdx.x] = 2;
}

int main() {
  int *out;
  cudaMalloc(&out, 1024);
#ifdef FIXED
  meet<<<1, 32>>>(out, 0x1ffff);
#else
  meet<<<1, 32>>>(out, 0xffff);
#endif
  return cudaDeviceSynchronize();
}
