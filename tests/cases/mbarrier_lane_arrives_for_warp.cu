// expect: race shared
// Lane 0 arrives for its whole warp, with no __syncwarp() after the other lanes' stores.
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void hand_over(int *out) {
  __shared__ int slot[32];
  __shared__ uint64_t full;
  int t = threadIdx.x;
  if (t == 0) ptx::mbarrier_init(&full, 1);
  __syncthreads();
  if (t < 32) {
    slot[t] = t;  // HAZARD
#ifdef FIXED
    __syncwarp();
#endif
    if (t == 0) ptx::mbarrier_arrive(&full);
  } else {
    while (!ptx::mbarrier_try_wait_parity(&full, 0)) continue;
    int value = slot[63 - t];  // HAZARD
    out[t] = value;
  }
}

int main() {
  int *out;
  cudaMalloc(&out, 256);
  hand_over<<<1, 64>>>(out);
  return cudaDeviceSynchronize();
}
