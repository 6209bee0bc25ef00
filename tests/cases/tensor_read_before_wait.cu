// expect: race shared
// engine: inline
// Two tiles load on an mbarrier each, and the block reads the second after waiting for the first.
#include <cuda.h>
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void add_halves(const __grid_constant__ CUtensorMap map, int *out) {
  __shared__ alignas(128) int tiles[2][8 * 16];
  __shared__ uint64_t full[2];
  int t = threadIdx.x;
  for (int i = 0; t == 0 && i < 2; i++) {
    int corner[2] = {16 * i, 0};
    ptx::mbarrier_init(&full[i], 1);
    ptx::fence_proxy_async(ptx::space_shared);
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &full[i], sizeof tiles[i]);
    ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tiles[i], &map, corner, &full[i]);  // HAZARD
  }
  __syncthreads();
  while (!ptx::mbarrier_try_wait_parity(&full[0], 0)) continue;
  int left = tiles[0][t];
#ifdef FIXED
  while (!ptx::mbarrier_try_wait_parity(&full[1], 0)) continue;
  int right = tiles[1][t];
#else
  int right = tiles[1][t];  // HAZARD
  while (!ptx::mbarrier_try_wait_parity(&full[1], 0)) continue;
#endif
  out[t] = left + right;
}

int main() {
  int *matrix, *out;
  cudaMalloc(&matrix, 1024);
  cudaMalloc(&out, 512);
  cudaMemset(matrix, 0, 1024);
  CUtensorMap map;
  cuuint64_t extent[] = {32, 8}, pitch[] = {32 * sizeof *matrix};
  cuuint32_t box[] = {16, 8}, step[] = {1, 1};
  CUresult failed = cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, matrix, extent, pitch, box, step,
                                           CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                                           CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (failed) return 1;
  add_halves<<<1, 128>>>(map, out);
  return cudaDeviceSynchronize();
}
