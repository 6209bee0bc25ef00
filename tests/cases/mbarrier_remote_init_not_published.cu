// expect: race shared
// A block arrives at its peer's mbarrier, and no cluster barrier lies between that and the init.
#include <cooperative_groups.h>
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void __cluster_dims__(2, 1, 1) meet() {
  __shared__ uint64_t bar;
  auto cluster = cooperative_groups::this_cluster();
  ptx::mbarrier_init(&bar, 1);  // HAZARD
#ifdef FIXED
  ptx::fence_mbarrier_init(ptx::sem_release, ptx::scope_cluster);
  ptx::barrier_cluster_arrive(ptx::sem_relaxed);
  ptx::barrier_cluster_wait();
#else
  __syncthreads();
  for (int i = 0; i < 20; i++) __nanosleep(100000);
#endif
  uint64_t *peers = cluster.map_shared_rank(&bar, !cluster.block_rank());
  ptx::mbarrier_arrive(ptx::sem_release, ptx::scope_cluster, ptx::space_cluster, peers);  // HAZARD
  for (int i = 0; i < 1000 && !ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, &bar, 0); i++) continue;
  cluster.sync();
}

int main() {
  meet<<<2, 1>>>();
  return cudaDeviceSynchronize();
}
