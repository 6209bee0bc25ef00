// expect: race shared
// The producer refills a stage first, and only then waits for the consumer to have emptied it.
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void relay(int *out, int rounds) {
  __shared__ int stages[2][32];
  __shared__ uint64_t full[2], empty[2];
  int t = threadIdx.x, sum = 0;
  if (t < 2) {
    ptx::mbarrier_init(&full[t], 32);
    ptx::mbarrier_init(&empty[t], 32);
  }
  __syncthreads();
  for (int r = 0; r < rounds; r++) {
    int s = r % 2, parity = r / 2 % 2;
    if (t < 32) {
#ifdef FIXED
      while (r >= 2 && !ptx::mbarrier_try_wait_parity(&empty[s], parity ^ 1)) continue;
      stages[s][t] = t + r;
#else
      stages[s][t] = t + r;  // HAZARD
      while (r >= 2 && !ptx::mbarrier_try_wait_parity(&empty[s], parity ^ 1)) continue;
#endif
      ptx::mbarrier_arrive(&full[s]);
    } else {
      while (!ptx::mbarrier_try_wait_parity(&full[s], parity)) continue;
      sum += stages[s][63 - t];  // HAZARD
      ptx::mbarrier_arrive(&empty[s]);
    }
  }
  out[t] = sum;
}

int main() {
  int *out;
  cudaMalloc(&out, 256);
  relay<<<1, 64>>>(out, 7);
  return cudaDeviceSynchronize();
}
