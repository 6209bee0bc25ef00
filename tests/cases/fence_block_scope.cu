// expect: race global
// The flag reaches the whole device, but the writer's fence reaches only its own block.
#include <cuda/atomic>

__global__ void hand_over(int *data, int *flag, int *out) {
  cuda::atomic_ref<int, cuda::thread_scope_device> ready(*flag);
  if (blockIdx.x == 0) {
    *data = 42;  // HAZARD
#ifdef FIXED
    __threadfence();
#else
    __threadfence_block();
#endif
    ready.store(1, cuda::memory_order_relaxed);
  } else {
    while (!ready.load(cuda::memory_order_relaxed)) __nanosleep(100);
    __threadfence();
    int value = *data;  // HAZARD
    out[blockIdx.x] = value;
  }
}

int main() {
  int *data, *flag, *out;
  cudaMalloc(&data, 4);
  cudaMalloc(&flag, 4);
  cudaMalloc(&out, 16);
  cudaMemset(data, 0, 4);
  cudaMemset(flag, 0, 4);
  hand_over<<<4, 1>>>(data, flag, out);
  return cudaDeviceSynchronize();
}
