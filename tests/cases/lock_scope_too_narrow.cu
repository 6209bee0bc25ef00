// expect: race global
// A lock of block scope is shared by several blocks. It orders neither the total nor its own word.
#include <cuda/atomic>

#ifdef FIXED
using Lock = cuda::atomic_ref<int, cuda::thread_scope_device>;
#else
using Lock = cuda::atomic_ref<int, cuda::thread_scope_block>;
#endif

__global__ void add(int *word, int *total) {
  Lock lock(*word);
  while (lock.exchange(1, cuda::memory_order_acquire)) __nanosleep(100);  // HAZARD
  *total += blockIdx.x;                                                   // HAZARD
  lock.exchange(0, cuda::memory_order_release);                           // HAZARD
}

int main() {
  int *word, *total;
  cudaMalloc(&word, 4);
  cudaMalloc(&total, 4);
  cudaMemset(word, 0, 4);
  cudaMemset(total, 0, 4);
  add<<<4, 1>>>(word, total);
  return cudaDeviceSynchronize();
}
