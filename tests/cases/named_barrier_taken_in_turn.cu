// expect: clean none
// Two groups share barrier 1, but barrier 2 keeps the second from it until the first has passed.

__global__ void swap(int *out) {
  __shared__ int tile[128];
  int t = threadIdx.x;
  tile[t] = t;
  if (t >= 64) asm volatile("bar.sync 2, 96;" ::
                                : "memory");
  asm volatile("bar.sync 1, 64;" ::
                   : "memory");
  if (t < 32) asm volatile("bar.sync 2, 96;" ::
                               : "memory");
  out[t] = tile[t ^ 32];
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  swap<<<1, 128>>>(cells);
  return cudaDeviceSynchronize();
}
