// expect: race global
// engine: inline
// The block reads back what a bulk copy stores, after a wait that only frees the copy's source.
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void reverse_through(int *scratch, int *out) {
  __shared__ alignas(16) int tile[64];
  int t = threadIdx.x;
  tile[t] = t;
  ptx::fence_proxy_async(ptx::space_shared);
  __syncthreads();
  if (t == 0) {
    ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, scratch, tile, sizeof tile);  // HAZARD
    ptx::cp_async_bulk_commit_group();
#ifdef FIXED
    ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
#else
    ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
#endif
  }
  __syncthreads();
  int value = scratch[63 - t];  // HAZARD
  out[t] = value;
}

int main() {
  int *scratch, *out;
  cudaMalloc(&scratch, 256);
  cudaMalloc(&out, 256);
  cudaMemset(scratch, 0, 256);
  reverse_through<<<1, 64>>>(scratch, out);
  return cudaDeviceSynchronize();
}
