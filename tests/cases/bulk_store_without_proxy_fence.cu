// expect: race shared
// engine: inline
// A barrier orders the stores before the bulk copy, but only a proxy fence lets the copy see them.
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void write_tile(int *out) {
  __shared__ alignas(16) int tile[64];
  int t = threadIdx.x;
  tile[t] = t;  // HAZARD
#ifdef FIXED
  ptx::fence_proxy_async(ptx::space_shared);
#endif
  __syncthreads();
  if (t == 0) {
    ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, out, tile, sizeof tile);  // HAZARD
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
  }
}

int main() {
  int *out;
  cudaMalloc(&out, 256);
  write_tile<<<1, 64>>>(out);
  return cudaDeviceSynchronize();
}
