// expect: race shared
// Block 1 reads block 0's shared memory, and no last cluster.sync() keeps block 0 from exiting.
// Unlike cluster_dsmem_exit.cu, no store stands in for the exit. A delay only avoids the fault.
#include <cooperative_groups.h>
#include <cstdio>
#include <cuda_runtime.h>

__global__ void __cluster_dims__(2, 1, 1) borrow(int* out) {
  __shared__ int box[32];
  auto cluster = cooperative_groups::this_cluster();
  box[threadIdx.x] = 5 + cluster.block_rank();
  cluster.sync();
  if (cluster.block_rank() == 1)
    out[threadIdx.x] = *cluster.map_shared_rank(&box[threadIdx.x], 0);  // HAZARD
  else
    for (long long start = clock64(); clock64() - start < 100000000;) {
    }
#ifdef FIXED
  cluster.sync();
#endif
}

int main() {
  int *out, result = 0;
  cudaMalloc(&out, 128);
  borrow<<<2, 32>>>(out);
  cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  printf("out=%d (correct: 5), %s\n", result, cudaGetErrorString(cudaGetLastError()));
}
