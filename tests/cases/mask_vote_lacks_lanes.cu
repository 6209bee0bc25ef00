// expect: barrier none
// All lanes vote, and the mask names only half of them.

#ifdef FIXED
#define MASK 0xffffffff
#else
#define MASK 0x0000ffff
#endif

__global__ void vote(int *data) {
  data[threadIdx.x] = __ballot_sync(MASK, data[threadIdx.x] == 0);  // HAZARD
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  vote<<<1, 32>>>(cells);
  return cudaDeviceSynchronize();
}
