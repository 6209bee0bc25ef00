// expect: race global
// A graph runs a last-block sum between two kernels that have no fences. The writers fence on one
// side of a barrier and thread 0 counts on the other, which is enough unless the fence is missing.
#include <cuda_runtime.h>

__global__ void clear(int *count) {
  *count = 0;
}

__global__ void sum(int *values, int *count, int *total) {
  __shared__ bool is_last;
  values[blockIdx.x * blockDim.x + threadIdx.x] = threadIdx.x;  // HAZARD
#ifdef FIXED
  __threadfence();
#endif
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(count, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  __threadfence();
  int column = 0;
  for (int b = 0; b < gridDim.x; b++) column += values[b * blockDim.x + threadIdx.x];  // HAZARD
  total[threadIdx.x] = column;
}

int main() {
  int *values, *count, *total;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  cudaMalloc(&values, 6 * 256);
  cudaMalloc(&count, 4);
  cudaMalloc(&total, 256);
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  clear<<<1, 1, 0, stream>>>(count);
  sum<<<6, 64, 0, stream>>>(values, count, total);
  clear<<<1, 1, 0, stream>>>(count);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&instance, graph);
  for (int i = 0; i < 2; i++) cudaGraphLaunch(instance, stream);
  return cudaDeviceSynchronize();
}
