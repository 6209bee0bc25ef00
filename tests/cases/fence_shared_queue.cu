// expect: race shared
// One warp feeds another through a ring, and announces each item before it has stored it.
#include <cuda/atomic>

__global__ void ring_sum(int *out, int items) {
  __shared__ int ring[4], pushed, popped;
  int t = threadIdx.x;
  if (t < 4) ring[t] = 0;
  if (t == 0) pushed = popped = 0;
  __syncthreads();
  cuda::atomic_ref<int, cuda::thread_scope_block> head(pushed), tail(popped);
  if (t == 0) {
    for (int i = 0; i < items; i++) {
      while (i - tail.load(cuda::memory_order_acquire) >= 4) __nanosleep(100);
#ifdef FIXED
      ring[i % 4] = i;
      head.store(i + 1, cuda::memory_order_release);
#else
      head.store(i + 1, cuda::memory_order_release);
      ring[i % 4] = i;  // HAZARD
#endif
    }
  } else if (t == 32) {
    int sum = 0;
    for (int i = 0; i < items; i++) {
      while (head.load(cuda::memory_order_acquire) <= i) __nanosleep(100);
      sum += ring[i % 4];  // HAZARD
      tail.store(i + 1, cuda::memory_order_release);
    }
    *out = sum;
  }
}

int main() {
  int *out;
  cudaMalloc(&out, 4);
  ring_sum<<<1, 64>>>(out, 11);
  return cudaDeviceSynchronize();
}
