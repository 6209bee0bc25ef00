// expect: race shared
// A block reads its peer's shared memory after a barrier that covers only its own threads.
#include <cooperative_groups.h>

__global__ void __cluster_dims__(2, 1, 1) exchange(int *out) {
  __shared__ int box[64];
  auto cluster = cooperative_groups::this_cluster();
  int t = threadIdx.x;
  const int *remote = cluster.map_shared_rank(box, cluster.block_rank() ^ 1);
  cluster.sync();  // The peer has started.
  box[t] = t;      // HAZARD
#ifdef FIXED
  cluster.sync();
#else
  __syncthreads();
#endif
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
