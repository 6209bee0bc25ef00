// expect: race shared
// The block exits while its bulk store may still be reading the tile.
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void store(int *out) {
  __shared__ alignas(128) int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  ptx::fence_proxy_async();
  __syncthreads();
  if (threadIdx.x == 0) {
    ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, out, tile, sizeof tile);  // HAZARD
    ptx::cp_async_bulk_commit_group();
#ifdef FIXED
    ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
#endif
  }
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  store<<<1, 64>>>(cells);
  return cudaDeviceSynchronize();
}
