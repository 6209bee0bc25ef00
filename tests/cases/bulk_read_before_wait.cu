// expect: race shared
// A block barrier after the start of a bulk copy is taken for its end. The real wait comes too late.
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void reverse(const int *in, int *out) {
  __shared__ alignas(16) int tile[64];
  __shared__ uint64_t full;
  int t = threadIdx.x;
  if (t == 0) {
    ptx::mbarrier_init(&full, 1);
    ptx::fence_proxy_async(ptx::space_shared);
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &full, sizeof tile);
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, tile, in, sizeof tile, &full);  // HAZARD
  }
  __syncthreads();
#ifdef FIXED
  while (!ptx::mbarrier_try_wait_parity(&full, 0)) continue;
  int value = tile[63 - t];
#else
  int value = tile[63 - t];  // HAZARD
  while (!ptx::mbarrier_try_wait_parity(&full, 0)) continue;
#endif
  out[t] = value;
}

int main() {
  int *in, *out;
  cudaMalloc(&in, 256);
  cudaMalloc(&out, 256);
  cudaMemset(in, 0, 256);
  reverse<<<1, 64>>>(in, out);
  return cudaDeviceSynchronize();
}
