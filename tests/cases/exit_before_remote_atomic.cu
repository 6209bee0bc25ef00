// expect: race shared
// Block 1 adds to a counter in block 0, which does not wait for that. A delay only avoids the fault.
#include <cooperative_groups.h>

__global__ void __cluster_dims__(2, 1, 1) count() {
  __shared__ int counter;
  auto cluster = cooperative_groups::this_cluster();
  if (threadIdx.x == 0) counter = 0;
  cluster.sync();
  if (cluster.block_rank() == 1)
    atomicAdd(cluster.map_shared_rank(&counter, 0), threadIdx.x);  // HAZARD
  else
    for (long long start = clock64(); clock64() - start < 100000000;) continue;
#ifdef FIXED
  cluster.sync();
#endif
}

int main() {
  count<<<2, 32>>>();
  return cudaDeviceSynchronize();
}
