// expect: race shared
// Each block arrives at its peer's mbarrier before it has filled the peer's inbox.
#include <cooperative_groups.h>
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void __cluster_dims__(2, 1, 1) exchange(int *out) {
  __shared__ int inbox[32];
  __shared__ uint64_t full;
  auto cluster = cooperative_groups::this_cluster();
  int t = threadIdx.x, peer = cluster.block_rank() ^ 1;
  int *remote_inbox = cluster.map_shared_rank(inbox, peer);
  uint64_t *remote_full = cluster.map_shared_rank(&full, peer);
  if (t == 0) ptx::mbarrier_init(&full, 32);
  cluster.sync();
#ifdef FIXED
  remote_inbox[t] = t;
  ptx::mbarrier_arrive(ptx::sem_release, ptx::scope_cluster, ptx::space_cluster, remote_full);
#else
  ptx::mbarrier_arrive(ptx::sem_release, ptx::scope_cluster, ptx::space_cluster, remote_full);
  remote_inbox[t] = t;  // HAZARD
#endif
  while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, &full, 0)) continue;
  int value = inbox[31 - t];  // HAZARD
  out[blockIdx.x * 32 + t] = value;
  cluster.sync();  // The peer is done with this block's memory.
}

int main() {
  int *out;
  cudaMalloc(&out, 256);
  exchange<<<2, 32>>>(out);
  return cudaDeviceSynchronize();
}
