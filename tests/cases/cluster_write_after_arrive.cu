// expect: race shared
// A store stands between the two halves of a cluster barrier, so the arrival does not release it.
#include <cooperative_groups.h>

__global__ void __cluster_dims__(2, 1, 1) exchange(int *out) {
  __shared__ int box[64];
  auto cluster = cooperative_groups::this_cluster();
  int t = threadIdx.x;
  const int *remote = cluster.map_shared_rank(box, cluster.block_rank() ^ 1);
#ifdef FIXED
  box[t] = t;
  cluster.barrier_arrive();
#else
  cluster.barrier_arrive();
  box[t] = t;  // HAZARD
#endif
  cluster.barrier_wait();
  int value = remote[t];  // HAZARD
  out[blockIdx.x * 64 + t] = value;
  cluster.sync();  // The peer is done with this block's memory.
}

int main() {
  int *out;
  cudaMalloc(&out, 1024);
  exchange<<<4, 64>>>(out);
  return cudaDeviceSynchronize();
}
