// expect: race global
// Block 0 zeroes the sums, and the other blocks add to them without waiting for that.
#include <cuda/atomic>

__global__ void accumulate(int *sums, int *flag) {
  int t = threadIdx.x;
  if (blockIdx.x == 0) sums[t] = 0;  // HAZARD
  __syncthreads();
#ifdef FIXED
  cuda::atomic_ref<int, cuda::thread_scope_device> zeroed(*flag);
  if (t == 0 && blockIdx.x == 0) zeroed.store(1, cuda::memory_order_release);
  while (t == 0 && !zeroed.load(cuda::memory_order_acquire)) __nanosleep(100);
  __syncthreads();
#endif
  atomicAdd(&sums[t], t);  // HAZARD
}

int main() {
  int *sums, *flag;
  cudaMalloc(&sums, 256);
  cudaMalloc(&flag, 4);
  cudaMemset(sums, 0, 256);
  cudaMemset(flag, 0, 4);
  accumulate<<<4, 64>>>(sums, flag);
  return cudaDeviceSynchronize();
}
