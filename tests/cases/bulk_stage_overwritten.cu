// expect: race shared
// Thread 0 starts the next bulk copy into a stage that other threads may still be reading.
#include <cuda/ptx>
namespace ptx = cuda::ptx;

constexpr int kRounds = 4;

__global__ void sum_tiles(const int *in, int *out) {
  __shared__ alignas(16) int stage[64];
  __shared__ uint64_t full[kRounds];  // One for each round, so that a slow reader misses no phase.
  int t = threadIdx.x, sum = 0;
  if (t < kRounds) ptx::mbarrier_init(&full[t], 1);
  ptx::fence_proxy_async(ptx::space_shared);
  __syncthreads();
  for (int r = 0; r < kRounds; r++) {
    if (t == 0) {
      ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &full[r], sizeof stage);
      ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, stage, &in[r * 64], sizeof stage, &full[r]);  // HAZARD
    }
    while (!ptx::mbarrier_try_wait_parity(&full[r], 0)) continue;
    sum += stage[63 - t];  // HAZARD
    ptx::fence_proxy_async(ptx::space_shared);
#ifdef FIXED
    __syncthreads();
#endif
  }
  out[t] = sum;
}

int main() {
  int *in, *out;
  cudaMalloc(&in, 1024);
  cudaMalloc(&out, 256);
  cudaMemset(in, 0, 1024);
  sum_tiles<<<1, 64>>>(in, out);
  return cudaDeviceSynchronize();
}
