// expect: race shared
// The block refills a tile that a bulk copy to global memory may still be reading.
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void write_tiles(int *out, int rounds) {
  __shared__ alignas(16) int tile[64];
  int t = threadIdx.x;
  for (int r = 0; r < rounds; r++) {
    tile[t] = t + r;  // HAZARD
    ptx::fence_proxy_async(ptx::space_shared);
    __syncthreads();
    if (t == 0) {
      ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, &out[r * 64], tile, sizeof tile);  // HAZARD
      ptx::cp_async_bulk_commit_group();
#ifdef FIXED
      ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
#endif
    }
    __syncthreads();
  }
  if (t == 0) ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
}

int main() {
  int *out;
  cudaMalloc(&out, 1024);
  write_tiles<<<1, 64>>>(out, 4);
  return cudaDeviceSynchronize();
}
