// expect: clean none
// Volatile words that are flags: a search that stops early, a mark that many threads set, and a
// scan whose blocks poll for a word that holds both state and value. Atomics are not volatile.
#include <cuda/atomic>

__global__ void search(volatile int *found, int rounds) {
  for (int i = 0; i < rounds && !*found; i++)
    if (i == 3 + blockIdx.x) *found = 1;
}

__global__ void mark(volatile int *changed, int round) {
  if (*changed != round) *changed = round;
}

__global__ void scan(int *next, volatile int *prefixes) {
  int tile = atomicAdd(next, 1), before = tile ? prefixes[tile - 1] : 1;
  while (!before) before = prefixes[tile - 1];
  prefixes[tile] = before + tile;
}

__global__ void peek(int *progress, int *out) {
  cuda::atomic_ref<int> shared(*progress);
  shared.store(blockIdx.x, cuda::memory_order_relaxed);
  out[blockIdx.x] = shared.load(cuda::memory_order_relaxed);
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  search<<<4, 1>>>(cells, 8);
  mark<<<4, 1>>>(cells + 8, 7);
  scan<<<8, 1>>>(cells + 16, cells + 32);
  peek<<<4, 1>>>(cells + 64, cells + 96);
  return cudaDeviceSynchronize();
}
