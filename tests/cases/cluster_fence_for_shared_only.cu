// expect: race global
// A fence that is restricted to shared memory is also meant to release a value in global memory.
#include <cooperative_groups.h>
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void __cluster_dims__(2, 1, 1) swap(int *mail, int *out) {
  __shared__ int box;
  auto cluster = cooperative_groups::this_cluster();
  unsigned peer = !cluster.block_rank();
  box = clock();
  mail[blockIdx.x] = clock();  // HAZARD
#ifdef FIXED
  asm volatile("fence.acq_rel.cluster;" ::
                   : "memory");
#else
  asm volatile("fence.release.sync_restrict::shared::cta.cluster;" ::
                   : "memory");
#endif
  ptx::barrier_cluster_arrive(ptx::sem_relaxed);
  ptx::barrier_cluster_wait();
  int near = *cluster.map_shared_rank(&box, peer);
  out[blockIdx.x] = near + mail[peer];  // HAZARD
  cluster.sync();
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  swap<<<2, 1>>>(cells, cells + 32);
  return cudaDeviceSynchronize();
}
