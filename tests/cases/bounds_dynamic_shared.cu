// expect: bounds shared
// The launch asks for shared memory without the halo cells.

__global__ void with_halo(int *out) {
  __shared__ char flags[3];
  extern __shared__ int cells[];
  if (threadIdx.x < 3) flags[threadIdx.x] = 1;
  cells[threadIdx.x + 2] = threadIdx.x;  // HAZARD
  __syncthreads();
  out[threadIdx.x] = cells[2 + threadIdx.x / 2] + flags[threadIdx.x % 3];
}

int main() {
  int *out;
  cudaMalloc(&out, 1024);
#ifdef FIXED
  with_halo<<<1, 40, 42 * sizeof(int)>>>(out);
#else
  with_halo<<<1, 40, 40 * sizeof(int)>>>(out);
#endif
  return cudaDeviceSynchronize();
}
