// expect: race shared
// Each thread arrives itself, where its cp.async should arrive once it is complete.
#include <cuda_pipeline.h>
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void reverse(const int *in, int *out) {
  __shared__ int tile[64];
  __shared__ uint64_t full;
  int t = threadIdx.x;
  if (t == 0) ptx::mbarrier_init(&full, 64);
  __syncthreads();
  __pipeline_memcpy_async(&tile[t], &in[t], 4);  // HAZARD
#ifdef FIXED
  ptx::cp_async_mbarrier_arrive_noinc(&full);
#else
  ptx::mbarrier_arrive(&full);
#endif
  while (!ptx::mbarrier_try_wait_parity(&full, 0)) continue;
  int value = tile[63 - t];  // HAZARD
  out[t] = value;
}

int main() {
  int *in, *out;
  cudaMalloc(&in, 256);
  cudaMalloc(&out, 256);
  cudaMemset(in, 0, 256);
  reverse<<<1, 64>>>(in, out);
  return cudaDeviceSynchronize();
}
