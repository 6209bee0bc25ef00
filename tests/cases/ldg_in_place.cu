// expect: clean none
// Each element is read by __ldg before it is written, also where the loop reads one round ahead.

__global__ void twice(int *data, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) data[i] = 2 * __ldg(&data[i]);
}

__global__ void ahead(int *data, int n) {
  int next = __ldg(&data[threadIdx.x]);
#pragma unroll 1
  for (int i = threadIdx.x; i + 64 < n; i += 64) {
    data[i] = next + 1;
    next = __ldg(&data[i + 64]);
  }
}

int main() {
  int *cells;
  cudaMalloc(&cells, 1024 * sizeof *cells);
  cudaMemset(cells, 0, 1024 * sizeof *cells);
  twice<<<2, 64>>>(cells, 1024);
  ahead<<<1, 64>>>(cells, 1024);
  return cudaDeviceSynchronize();
}
