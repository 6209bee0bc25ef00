// expect: race shared
// Two warps fill the slots, but the barrier counts the threads of only one.
#include <cuda/atomic>
#include <cuda/ptx>
namespace ptx = cuda::ptx;

#ifdef FIXED
#define ARRIVALS 64
#else
#define ARRIVALS 32
#endif

__global__ void gather(int *out, int *flags) {
  __shared__ int slot[64];
  __shared__ uint64_t full;
  int t = threadIdx.x, lane = t % 32;
  cuda::atomic_ref<int, cuda::thread_scope_device> passed(flags[lane]);
  if (t == 0) ptx::mbarrier_init(&full, ARRIVALS);
  __syncthreads();
  if (t < 64) {
    // Surplus arrivals would flip the parity back and hang a slow reader.
    // This relaxed flag holds them until the wait is over, and orders nothing.
    while (t >= ARRIVALS && !passed.load(cuda::memory_order_relaxed)) __nanosleep(100);
    slot[t] = t;  // HAZARD
    ptx::mbarrier_arrive(&full);
  } else {
    while (!ptx::mbarrier_try_wait_parity(&full, 0)) continue;
    passed.store(1, cuda::memory_order_relaxed);
    int sum = slot[lane] + slot[lane + 32];  // HAZARD
    out[lane] = sum;
  }
}

int main() {
  int *out, *flags;
  cudaMalloc(&out, 128);
  cudaMalloc(&flags, 128);
  cudaMemset(flags, 0, 128);
  gather<<<1, 96>>>(out, flags);
  return cudaDeviceSynchronize();
}
