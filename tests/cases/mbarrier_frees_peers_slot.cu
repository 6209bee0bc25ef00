// expect: clean none
// As in CUTLASS, an arrival and a wait of the default scope free a slot that the peer has read, and
// keep its owner from exiting.
#include <cooperative_groups.h>
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void __cluster_dims__(2, 1, 1) lend(int *out) {
  __shared__ uint64_t empty;
  __shared__ volatile int slot;
  auto cluster = cooperative_groups::this_cluster();
  ptx::mbarrier_init(&empty, 1);
  slot = 1;
  cluster.sync();
  if (cluster.block_rank() == 0) {
    while (!ptx::mbarrier_try_wait_parity(&empty, 0)) continue;
    slot = 2;
  } else {
    *out = *cluster.map_shared_rank(const_cast<int *>(&slot), 0);
    unsigned owners;
    asm("mapa.shared::cluster.u32 %0, %1, 0;"
        : "=r"(owners)
        : "r"((unsigned)__cvta_generic_to_shared(&empty)));
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(owners)
                 : "memory");
  }
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  lend<<<2, 1>>>(cells);
  return cudaDeviceSynchronize();
}
