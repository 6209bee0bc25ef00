// expect: clean none
// Each block loads a tile through a tensor map, changes it, and stores it back the same way.
// The tiles lie side by side, so their rows interleave in memory.
#include <cuda.h>
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void increment(const __grid_constant__ CUtensorMap map) {
  __shared__ alignas(128) int tile[8 * 16];
  __shared__ uint64_t full;
  int t = threadIdx.x, corner[2] = {16 * (int)blockIdx.x, 8 * (int)blockIdx.y};
  if (t == 0) {
    ptx::mbarrier_init(&full, 1);
    ptx::fence_proxy_async(ptx::space_shared);
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &full, sizeof tile);
    ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile, &map, corner, &full);
  }
  __syncthreads();
  while (!ptx::mbarrier_try_wait_parity(&full, 0)) continue;
  tile[t] += t;
  ptx::fence_proxy_async(ptx::space_shared);
  __syncthreads();
  if (t == 0) {
    ptx::cp_async_bulk_tensor(ptx::space_global, ptx::space_shared, &map, corner, tile);
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
  }
}

int main() {
  int *matrix;
  cudaMalloc(&matrix, 2048);
  cudaMemset(matrix, 0, 2048);
  CUtensorMap map;
  cuuint64_t extent[] = {32, 16}, pitch[] = {32 * sizeof *matrix};
  cuuint32_t box[] = {16, 8}, step[] = {1, 1};
  CUresult failed = cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, matrix, extent, pitch, box, step,
                                           CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                                           CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (failed) return 1;
  increment<<<dim3(2, 2), 128>>>(map);
  return cudaDeviceSynchronize();
}
