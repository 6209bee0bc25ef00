// expect: race shared
// Two tiles take turns as the source of bulk stores, and the wait leaves one store too many pending.
#include <cuda/ptx>
namespace ptx = cuda::ptx;

#ifdef FIXED
#define PENDING 1
#else
#define PENDING 2
#endif

__global__ void stream_out(int *out, int rounds) {
  __shared__ alignas(128) int tiles[2][64];
  for (int r = 0; r < rounds; r++) {
    tiles[r % 2][threadIdx.x] = r;  // HAZARD
    ptx::fence_proxy_async();
    __syncthreads();
    if (threadIdx.x == 0) {
      ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, out + 64 * r, tiles[r % 2], 256);  // HAZARD
      ptx::cp_async_bulk_commit_group();
      ptx::cp_async_bulk_wait_group_read(ptx::n32_t<PENDING>());
    }
    __syncthreads();
  }
  ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
}

int main() {
  int *out;
  cudaMalloc(&out, 6 * 256);
  stream_out<<<1, 64>>>(out, 6);
  return cudaDeviceSynchronize();
}
