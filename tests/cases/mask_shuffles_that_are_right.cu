// expect: clean none
// Tiles, a short last warp, sums that are dropped, and masks that change from round to round.
#include <cooperative_groups.h>  // clang-format off

__global__ void shuffle(int *data, int n) {
  int t = threadIdx.x, lane = t % 32, v = data[t];
  auto tile = cooperative_groups::tiled_partition<8>(cooperative_groups::this_thread_block());
  for (int offset = 4; offset; offset /= 2) v += tile.shfl_xor(v, offset);
  for (int offset = 8; offset; offset /= 2) v += __shfl_down_sync(~0u, v, offset);
  for (int offset = warpSize / 2; offset; offset /= 2) {
    int other = __shfl_down_sync(~0u, v, offset);
    if (t + offset < blockDim.x) v += other;
  }
  for (int round = 0; round < n; round++) {
    unsigned some = __ballot_sync(~0u, (lane + round) % 3);
    if (some >> lane & 1) v += __shfl_sync(some, v, __ffs(some) - 1);
  }
  if (lane == 0) data[64 + t] = v;
}

int main() {
  int *data = nullptr;
  cudaMalloc(&data, 4096);
  cudaMemset(data, 0, 4096);
  shuffle<<<1, 48>>>(data, 5);
  return cudaDeviceSynchronize();
}
