// expect: race shared
// A block clears its inbox after the barrier that lets its peer send to it with st.async.
#include <cooperative_groups.h>
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void __cluster_dims__(2, 1, 1) exchange(int *out) {
  __shared__ int inbox[32];
  __shared__ uint64_t full;
  auto cluster = cooperative_groups::this_cluster();
  int t = threadIdx.x, peer = cluster.block_rank() ^ 1;
  if (t == 0) {
    ptx::mbarrier_init(&full, 1);
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cluster, ptx::space_shared, &full, sizeof inbox);
  }
#ifdef FIXED
  inbox[t] = 0;
  cluster.sync();
#else
  cluster.sync();
  inbox[t] = 0;  // HAZARD
#endif
  ptx::st_async(cluster.map_shared_rank(&inbox[t], peer), t, cluster.map_shared_rank(&full, peer));  // HAZARD
  while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, &full, 0)) continue;
  out[blockIdx.x * 32 + t] = inbox[t];
  cluster.sync();  // The peer is done with this block's memory.
}

int main() {
  int *out;
  cudaMalloc(&out, 256);
  exchange<<<2, 32>>>(out);
  return cudaDeviceSynchronize();
}
