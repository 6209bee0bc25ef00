// A radix sort, a byte at a time, of arrays that differ in length and in the spread of their keys.
#include <algorithm>

#include "common.cuh"

constexpr int DIGITS = 256, TILE = 2048, ARRAYS = 4;

__global__ void count_digits(const unsigned *keys, int count, int shift, unsigned *counts) {
  __shared__ unsigned own[DIGITS];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * TILE + threadIdx.x; i < min(count, (int)(blockIdx.x + 1) * TILE); i += DIGITS)
    atomicAdd(&own[(keys[i] >> shift) % DIGITS], 1u);
  __syncthreads();
  counts[blockIdx.x * DIGITS + threadIdx.x] = own[threadIdx.x];
}

// Turns each tile's count of a digit into the place of its first such key.
__global__ void find_places(unsigned *counts, int tiles) {
  __shared__ unsigned totals[DIGITS];
  int digit = threadIdx.x;
  unsigned total = 0, place = 0;
  for (int tile = 0; tile < tiles; tile++) total += counts[tile * DIGITS + digit];
  totals[digit] = total;
  __syncthreads();
  for (int lower = 0; lower < digit; lower++) place += totals[lower];
  for (int tile = 0; tile < tiles; tile++) {
    unsigned count = counts[tile * DIGITS + digit];
    counts[tile * DIGITS + digit] = place;
    place += count;
  }
}

// One warp moves a tile, and keeps equal digits in their order.
__global__ void move_keys(const unsigned *keys, int count, int shift, const unsigned *places, unsigned *out) {
  __shared__ unsigned next[DIGITS];
  int lane = threadIdx.x;
  for (int digit = lane; digit < DIGITS; digit += 32) next[digit] = places[blockIdx.x * DIGITS + digit];
  for (int i = blockIdx.x * TILE + lane; i - lane < min(count, (int)(blockIdx.x + 1) * TILE); i += 32) {
    unsigned key = i < count ? keys[i] : 0, digit = i < count ? (key >> shift) % DIGITS : DIGITS;
    unsigned peers = __match_any_sync(~0u, digit), rank = __popc(peers & ((1u << lane) - 1));
    __syncwarp();
    if (i < count) out[next[digit] + rank] = key;
    __syncwarp();
    if (i < count && rank == 0) next[digit] += __popc(peers);
  }
}

static unsigned long long checksum(const std::vector<unsigned> &keys) {
  unsigned long long sum = 0;
  for (unsigned key : keys) sum += mix(key);
  return sum;
}

int main(int argc, char **argv) {
  int scale = scale_of(argc, argv);
  for (int array = 0; array < ARRAYS; array++) {
    int count = scale * (500000 + 333333 * array), tiles = blocks_for(count, TILE);
    std::vector<unsigned> unsorted(count);
    for (int i = 0; i < count; i++) unsorted[i] = mix(i * ARRAYS + array) >> mix(~i) % (1 + 5 * array);
    unsigned *keys = upload(unsorted), *moved = allocate<unsigned>(count), *counts = allocate<unsigned>(tiles * DIGITS);
    for (int shift = 0; shift < 32; shift += 8) {
      count_digits<<<tiles, DIGITS>>>(keys, count, shift, counts);
      find_places<<<1, DIGITS>>>(counts, tiles);
      move_keys<<<tiles, 32>>>(keys, count, shift, counts, moved);
      std::swap(keys, moved);
    }
    std::vector<unsigned> sorted = download(keys, count);
    require(std::is_sorted(sorted.begin(), sorted.end()), "the order");
    require(checksum(sorted) == checksum(unsorted), "the keys");
    for (unsigned *memory : {keys, moved, counts}) CHECK(cudaFree(memory));
  }
  printf("%d arrays sorted\n", ARRAYS);
}
