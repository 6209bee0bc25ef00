// expect: race shared
// The peer releases at cluster scope, but the wait has the default scope, which is its own block.
#include <cooperative_groups.h>
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void __cluster_dims__(2, 1, 1) send(int *out) {
  __shared__ uint64_t full;
  __shared__ int inbox;
  auto cluster = cooperative_groups::this_cluster();
  ptx::mbarrier_init(&full, 1);
  cluster.sync();
  if (cluster.block_rank() == 0) {
    *cluster.map_shared_rank(&inbox, 1) = 7;  // HAZARD
    ptx::mbarrier_arrive(ptx::sem_release, ptx::scope_cluster, ptx::space_cluster, cluster.map_shared_rank(&full, 1));
  } else {
#ifdef FIXED
    while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, &full, 0)) continue;
#else
    while (!ptx::mbarrier_try_wait_parity(&full, 0)) continue;
#endif
    *out = inbox;  // HAZARD
  }
  cluster.sync();
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  send<<<2, 1>>>(cells);
  return cudaDeviceSynchronize();
}
