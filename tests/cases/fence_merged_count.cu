// expect: race global
// Every thread counts itself done, with no fence before that, and the last one reads all values.
// ptxas merges a warp's additions into one by a leader, which stands for the fences of all lanes.

__global__ void grid_sum(int *values, int *done, int *total) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, n = gridDim.x * blockDim.x;
  values[i] = i;  // HAZARD
#ifdef FIXED
  __threadfence();
#endif
  if (atomicAdd(done, 1) != n - 1) return;
  __threadfence();
  int sum = 0;
  for (int j = 0; j < n; j++) sum += values[j];  // HAZARD
  *total = sum;
}

int main() {
  int *values, *done, *total;
  cudaMalloc(&values, 1024);
  cudaMalloc(&done, 4);
  cudaMalloc(&total, 4);
  cudaMemset(done, 0, 4);
  grid_sum<<<4, 64>>>(values, done, total);
  return cudaDeviceSynchronize();
}
