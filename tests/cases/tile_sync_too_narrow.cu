// expect: race shared
// Tiles of eight lanes synchronise themselves, and then read from the next tile.
#include <cooperative_groups.h>

__global__ void rotate_tiles(int *out, int rounds) {
  __shared__ int slot[64];
  auto tile = cooperative_groups::tiled_partition<8>(cooperative_groups::this_thread_block());
  int t = threadIdx.x, sum = 0;
  for (int r = 0; r < rounds; r++) {
    slot[t] = sum + t;  // HAZARD
    tile.sync();
#ifdef FIXED
    sum += slot[t ^ 7];
#else
    sum += slot[t ^ 8];  // HAZARD
#endif
    tile.sync();
  }
  out[t] = sum;
}

int main() {
  int *out;
  cudaMalloc(&out, 64 * sizeof *out);
  rotate_tiles<<<1, 64>>>(out, 5);
  return cudaDeviceSynchronize();
}
