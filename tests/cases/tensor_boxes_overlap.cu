// expect: race global
// engine: inline
// Blocks store boxes of 16 columns, but only 12 columns apart. The last row of each box lies beyond
// the tensor and its allocation, which is no fault.
#include <cuda.h>
#include <cuda/ptx>
namespace ptx = cuda::ptx;

#ifdef FIXED
constexpr int kColumnsApart = 16;
#else
constexpr int kColumnsApart = 12;
#endif

__global__ void fill(const __grid_constant__ CUtensorMap map) {
  __shared__ alignas(128) int tile[8 * 16];
  int t = threadIdx.x, corner[2] = {kColumnsApart * (int)blockIdx.x, 0};
  tile[t] = blockIdx.x;
  ptx::fence_proxy_async(ptx::space_shared);
  __syncthreads();
  if (t == 0) {
    ptx::cp_async_bulk_tensor(ptx::space_global, ptx::space_shared, &map, corner, tile);  // HAZARD
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
  }
}

int main() {
  int *matrix;
  cudaMalloc(&matrix, 7 * 32 * sizeof *matrix);
  CUtensorMap map;
  cuuint64_t extent[] = {32, 7}, pitch[] = {32 * sizeof *matrix};
  cuuint32_t box[] = {16, 8}, step[] = {1, 1};
  CUresult failed = cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, matrix, extent, pitch, box, step,
                                           CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                                           CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (failed) return 1;
  fill<<<2, 128>>>(map);
  return cudaDeviceSynchronize();
}
