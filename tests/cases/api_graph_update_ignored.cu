// expect: api none
// A graph's update is refused, and the old graph runs again. To instantiate anew is no fault.
#include <cuda_runtime.h>

__global__ void clear(int *data) { data[threadIdx.x] = 0; }

int main() {
  int *data;
  cudaMalloc(&data, 32 * sizeof *data);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaGraph_t graphs[2];
  for (int i = 0; i < 2; i++) {
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int step = 0; step <= i; step++) clear<<<1, 32, 0, stream>>>(data);
    cudaStreamEndCapture(stream, &graphs[i]);
  }
  cudaGraphExec_t instance;
  cudaGraphInstantiate(&instance, graphs[0]);
  cudaGraphExecUpdateResultInfo info;
#ifdef FIXED
  if (cudaGraphExecUpdate(instance, graphs[1], &info)) cudaGraphInstantiate(&instance, graphs[1]);
#else
  cudaGraphExecUpdate(instance, graphs[1], &info);  // HAZARD
#endif
  cudaGraphLaunch(instance, stream);
  return cudaDeviceSynchronize();
}
