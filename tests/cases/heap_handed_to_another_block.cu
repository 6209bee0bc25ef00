// expect: race global
// A block fills memory from malloc, and hands it to another without a release.
#include <cuda/atomic>

#ifdef FIXED
#define ORDER cuda::memory_order_release
#else
#define ORDER cuda::memory_order_relaxed
#endif

__global__ void hand_over(int **slot, int *out) {
  cuda::atomic_ref<int *, cuda::thread_scope_device> shared(*slot);
  if (blockIdx.x == 0) {
    int *message = (int *)malloc(sizeof *message);
    *message = 7;  // HAZARD
    shared.store(message, ORDER);
  } else {
    int *message;
    while (!(message = shared.load(cuda::memory_order_acquire))) __nanosleep(100);
    *out = *message;  // HAZARD
    free(message);
  }
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  hand_over<<<2, 1>>>((int **)cells, cells + 32);
  return cudaDeviceSynchronize();
}
