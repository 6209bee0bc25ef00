// expect: clean none
// engine: inline
// Each block of a cluster loads one of two tiles for both, and waits for both on its own mbarrier.
#include <cooperative_groups.h>
#include <cuda.h>
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void __cluster_dims__(2, 1, 1) add_halves(const __grid_constant__ CUtensorMap map, int *out) {
  __shared__ alignas(128) int tiles[2][8 * 16];
  __shared__ uint64_t full;
  auto cluster = cooperative_groups::this_cluster();
  int t = threadIdx.x, rank = cluster.block_rank(), corner[2] = {16 * rank, 0};
  if (t == 0) {
    ptx::mbarrier_init(&full, 1);
    ptx::fence_proxy_async(ptx::space_shared);
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &full, sizeof tiles);
  }
  cluster.sync();
  // cuda::ptx offers a multicast only for sm_90a, though plain sm_90 has it.
  if (t == 0)
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.tile.mbarrier::complete_tx::bytes.multicast::cluster"
        " [%0], [%1, {%2, %3}], [%4], %5;" ::"r"((unsigned)__cvta_generic_to_shared(tiles[rank])),
        "l"(&map), "r"(corner[0]), "r"(corner[1]), "r"((unsigned)__cvta_generic_to_shared(&full)), "h"(uint16_t{3})
        : "memory");
  while (!ptx::mbarrier_try_wait_parity(&full, 0)) continue;
  out[rank * 128 + t] = tiles[0][t] + tiles[1][t];
  cluster.sync();  // Neither block leaves while its copy may be on its way to the other.
}

int main() {
  int *matrix, *out;
  cudaMalloc(&matrix, 1024);
  cudaMalloc(&out, 1024);
  cudaMemset(matrix, 0, 1024);
  CUtensorMap map;
  cuuint64_t extent[] = {32, 8}, pitch[] = {32 * sizeof *matrix};
  cuuint32_t box[] = {16, 8}, step[] = {1, 1};
  CUresult failed = cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, matrix, extent, pitch, box, step,
                                           CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                                           CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (failed) return 1;
  add_halves<<<2, 128>>>(map, out);
  return cudaDeviceSynchronize();
}
