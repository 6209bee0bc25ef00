// expect: race shared
// The arrival expects no bytes, so the phase ends without the copy.
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void load(const int *in, int *out) {
  __shared__ alignas(128) int tile[32];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) {
    ptx::mbarrier_init(&full, 1);
    ptx::fence_proxy_async();
  }
  __syncthreads();
  if (threadIdx.x == 0) {
#ifdef FIXED
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &full, sizeof tile);
#else
    ptx::mbarrier_arrive(&full);
#endif
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, tile, in, sizeof tile, &full);  // HAZARD
  }
  __syncthreads();
  while (!ptx::mbarrier_try_wait_parity(&full, 0)) continue;
  out[threadIdx.x] = tile[threadIdx.x];  // HAZARD
  __nanosleep(1000000);                  // Only keeps the block until the copy has ended.
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  load<<<1, 32>>>(cells, cells + 64);
  return cudaDeviceSynchronize();
}
