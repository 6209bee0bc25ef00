// expect: race global
// Blocks publish a partial sum with a fence and a relaxed ticket; the last one adds them up.
// It has no fence after taking its ticket, so the release is never matched by an acquire.
#include <cstdio>
#include <cuda_runtime.h>

__global__ void grid_sum(const int* in, int* total, int* ticket, int* partial) {
  __shared__ int is_last;
  if (threadIdx.x == 0) {
    int sum = 0;
    for (int i = 0; i < 16; ++i) sum += in[blockIdx.x * 16 + i];
    partial[blockIdx.x] = sum;  // HAZARD
    __threadfence();            // release half
    int mine = atomicAdd(ticket, 1);
#ifdef FIXED
    __threadfence();  // acquire half; the barrier below passes it on to the block
#endif
    is_last = mine == (int)gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) {
    int part = partial[threadIdx.x];  // HAZARD
    atomicAdd(total, part);
  }
}

int main() {
  constexpr int kIn = 128, kOut = 10;
  int host_in[kIn], host_out[kOut] = {};
  for (int i = 0; i < kIn; ++i) host_in[i] = i + 1;
  int *in = nullptr, *out = nullptr;
  cudaMalloc(&in, sizeof host_in);
  cudaMalloc(&out, sizeof host_out);
  cudaMemcpy(in, host_in, sizeof host_in, cudaMemcpyHostToDevice);
  cudaMemset(out, 0, sizeof host_out);
  cudaDeviceSynchronize();

  grid_sum<<<8, 32>>>(in, out, out + 1, out + 2);

  cudaDeviceSynchronize();
  cudaMemcpy(host_out, out, sizeof host_out, cudaMemcpyDeviceToHost);
  cudaFree(in);
  cudaFree(out);
  cudaError_t err = cudaGetLastError();
  printf("out[0]=%d (correct: 8256), %s\n", host_out[0], cudaGetErrorString(err));
  return err != cudaSuccess;
}
