// expect: clean none
// libcu++ expects a copy's bytes with an instruction of its own, before the threads arrive.
#include <cooperative_groups.h>
#include <cuda/barrier>

__global__ void mirror(const int *in, int *out) {
  __shared__ alignas(128) int tile[256];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> ready;
  auto block = cooperative_groups::this_thread_block();
  if (threadIdx.x == 0) init(&ready, blockDim.x);
  block.sync();
  for (int round = 0; round < 3; round++) {
    cuda::memcpy_async(block, tile, in + 256 * round, cuda::aligned_size_t<16>(sizeof tile), ready);
    ready.arrive_and_wait();
    out[threadIdx.x] += tile[255 - threadIdx.x];
    ready.arrive_and_wait();
  }
}

int main() {
  int *cells;
  cudaMalloc(&cells, 1024 * sizeof *cells);
  cudaMemset(cells, 0, 1024 * sizeof *cells);
  mirror<<<1, 128>>>(cells, cells + 768);
  return cudaDeviceSynchronize();
}
