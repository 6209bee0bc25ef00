// expect: clean none
// The last thread to count resets the counter. It has seen all other additions, so it needs no fence.

__global__ void count(int *in_grid) {
  __shared__ int in_block;
  if (threadIdx.x == 0) in_block = 0;
  __syncthreads();
  if (atomicAdd(&in_block, 1) != blockDim.x - 1) return;
  in_block = 0;
  if (atomicAdd(in_grid, 1) == gridDim.x - 1) *in_grid = 0;
}

int main() {
  int *in_grid;
  cudaMalloc(&in_grid, 4);
  cudaMemset(in_grid, 0, 4);
  for (int i = 0; i < 2; i++) count<<<20, 100>>>(in_grid);
  return cudaDeviceSynchronize();
}
