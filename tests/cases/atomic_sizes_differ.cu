// expect: race global
// Some blocks add to a pair of counters as one 64-bit word, and others to its first half.

__global__ void count(unsigned long long *pair) {
  if (blockIdx.x % 2) {
    atomicAdd(pair, 1ull << 32 | 1);  // HAZARD
  } else {
#ifdef FIXED
    atomicAdd(pair, 1ull);
#else
    atomicAdd((unsigned *)pair, 1u);  // HAZARD
#endif
  }
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  count<<<4, 1>>>((unsigned long long *)cells);
  return cudaDeviceSynchronize();
}
