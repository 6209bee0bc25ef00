// expect: race shared
// The wait is relaxed, so it does not acquire the value.
#include <cuda/ptx>
namespace ptx = cuda::ptx;

#ifdef FIXED
#define ARRIVAL ptx::sem_release
#define WAIT ptx::sem_acquire
#else
#define ARRIVAL ptx::sem_release
#define WAIT ptx::sem_relaxed
#endif

__global__ void hand_over(int *out) {
  __shared__ uint64_t full;
  __shared__ int value;
  if (threadIdx.x == 0) ptx::mbarrier_init(&full, 1);
  __syncthreads();
  if (threadIdx.x == 0) {
    value = clock();  // HAZARD
    ptx::mbarrier_arrive(ARRIVAL, ptx::scope_cta, ptx::space_shared, &full);
  } else if (threadIdx.x == 32) {
    while (!ptx::mbarrier_try_wait_parity(WAIT, ptx::scope_cta, &full, 0)) continue;
    *out = value;  // HAZARD
  }
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  hand_over<<<1, 64>>>(cells);
  return cudaDeviceSynchronize();
}
