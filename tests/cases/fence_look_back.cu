// expect: race global
// A scan with decoupled look-back releases each tile's own sum, but not its inclusive prefix.
#include <cuda/atomic>

enum { EMPTY,
       SUM,
       PREFIX };
using State = cuda::atomic_ref<int, cuda::thread_scope_device>;

__global__ void scan(int *next, int *states, int *sums, int *prefixes) {
  int tile = atomicAdd(next, 1), total = tile + 1;
  sums[tile] = total;
  State(states[tile]).store(SUM, cuda::memory_order_release);
  for (int p = tile - 1, state = EMPTY; p >= 0 && state != PREFIX; p--) {
    // Tile 0 has nothing behind it, so the walk must end on its prefix at the latest.
    while ((state = State(states[p]).load(cuda::memory_order_acquire)) < (p ? SUM : PREFIX)) __nanosleep(100);
    total += (state == PREFIX ? prefixes : sums)[p];  // HAZARD
  }
  prefixes[tile] = total;  // HAZARD
#ifdef FIXED
  State(states[tile]).store(PREFIX, cuda::memory_order_release);
#else
  State(states[tile]).store(PREFIX, cuda::memory_order_relaxed);
#endif
}

int main() {
  int *next, *states, *sums, *prefixes;
  cudaMalloc(&next, 4);
  cudaMalloc(&states, 64);
  cudaMalloc(&sums, 64);
  cudaMalloc(&prefixes, 64);
  cudaMemset(next, 0, 4);
  cudaMemset(states, 0, 64);
  scan<<<16, 1>>>(next, states, sums, prefixes);
  return cudaDeviceSynchronize();
}
