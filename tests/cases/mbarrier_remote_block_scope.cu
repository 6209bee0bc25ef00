// expect: race shared
// A block fills its peer's inbox, and arrives there with the default scope, which is its own block.
#include <cooperative_groups.h>
#include <cuda/ptx>
namespace ptx = cuda::ptx;

#ifdef FIXED
#define SCOPE ".release.cluster"
#else
#define SCOPE ""
#endif

__global__ void __cluster_dims__(2, 1, 1) send(int *out) {
  __shared__ uint64_t full;
  __shared__ int inbox;
  auto cluster = cooperative_groups::this_cluster();
  ptx::mbarrier_init(&full, 1);
  cluster.sync();
  if (cluster.block_rank() == 0) {
    *cluster.map_shared_rank(&inbox, 1) = 7;  // HAZARD
    unsigned peers;
    asm("mapa.shared::cluster.u32 %0, %1, 1;"
        : "=r"(peers)
        : "r"((unsigned)__cvta_generic_to_shared(&full)));
    asm volatile("mbarrier.arrive" SCOPE ".shared::cluster.b64 _, [%0];" ::"r"(peers)
                 : "memory");
  } else {
    while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, &full, 0)) continue;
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
