// expect: race global
// Thread 0 releases a tile that its whole block writes, without waiting for the other warps.
#include <cuda/atomic>

__global__ void hand_over(int *tile, int *flag, int *out) {
  int t = threadIdx.x;
  cuda::atomic_ref<int, cuda::thread_scope_device> ready(*flag);
  if (blockIdx.x == 0) {
    tile[t] = t;  // HAZARD
#ifdef FIXED
    __syncthreads();
#endif
    if (t == 0) ready.store(1, cuda::memory_order_release);
  } else {
    while (t == 0 && !ready.load(cuda::memory_order_acquire)) __nanosleep(100);
    __syncthreads();
    int value = tile[127 - t];  // HAZARD
    out[t] = value;
  }
}

int main() {
  int *tile, *flag, *out;
  cudaMalloc(&tile, 512);
  cudaMalloc(&flag, 4);
  cudaMalloc(&out, 512);
  cudaMemset(tile, 0, 512);
  cudaMemset(flag, 0, 4);
  hand_over<<<2, 128>>>(tile, flag, out);
  return cudaDeviceSynchronize();
}
