// expect: race shared
// The cluster's barrier is passed with a relaxed arrival, and the only fence is for mbarrier.init.
#include <cooperative_groups.h>
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void __cluster_dims__(2, 1, 1) swap(int *out) {
  __shared__ int box[32];
  auto cluster = cooperative_groups::this_cluster();
  box[threadIdx.x] = clock();  // HAZARD
#ifdef FIXED
  asm volatile("fence.acq_rel.cluster;" ::
                   : "memory");
#else
  ptx::fence_mbarrier_init(ptx::sem_release, ptx::scope_cluster);
#endif
  ptx::barrier_cluster_arrive(ptx::sem_relaxed);
  ptx::barrier_cluster_wait();
  out[blockIdx.x * 32 + threadIdx.x] = *cluster.map_shared_rank(&box[threadIdx.x], !cluster.block_rank());  // HAZARD
  ptx::barrier_cluster_arrive(ptx::sem_relaxed);
  ptx::barrier_cluster_wait();
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  swap<<<2, 32>>>(cells);
  return cudaDeviceSynchronize();
}
