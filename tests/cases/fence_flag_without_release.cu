// expect: race global
// Each reader acquires a flag that its writer set with a relaxed store.
#include <cuda/atomic>

__global__ void hand_over(int *data, int *flags, int *out) {
  int t = threadIdx.x;
  cuda::atomic_ref<int, cuda::thread_scope_device> ready(flags[t]);
  if (blockIdx.x == 0) {
    data[t] = t;  // HAZARD
#ifdef FIXED
    ready.store(1, cuda::memory_order_release);
#else
    ready.store(1, cuda::memory_order_relaxed);
#endif
  } else {
    while (!ready.load(cuda::memory_order_acquire)) __nanosleep(100);
    int value = data[t];  // HAZARD
    out[t] = value;
  }
}

int main() {
  int *data, *flags, *out;
  cudaMalloc(&data, 256);
  cudaMalloc(&flags, 256);
  cudaMalloc(&out, 256);
  cudaMemset(data, 0, 256);
  cudaMemset(flags, 0, 256);
  hand_over<<<2, 64>>>(data, flags, out);
  return cudaDeviceSynchronize();
}
