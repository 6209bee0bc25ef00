// expect: race global
// A graph runs one kernel three times. In one node, every block updates the same total.
#include <cuda_runtime.h>

__global__ void count(int *totals, int spacing) {
  totals[blockIdx.x * spacing] += 1;  // HAZARD
}

int main() {
  int *totals;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  cudaMalloc(&totals, 8 * sizeof *totals);
  cudaMemset(totals, 0, 8 * sizeof *totals);
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  count<<<8, 1, 0, stream>>>(totals, 1);
#ifdef FIXED
  count<<<4, 1, 0, stream>>>(totals, 2);
#else
  count<<<4, 1, 0, stream>>>(totals, 0);
#endif
  count<<<2, 1, 0, stream>>>(totals, 1);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&instance, graph);
  for (int i = 0; i < 3; i++) cudaGraphLaunch(instance, stream);
  return cudaDeviceSynchronize();
}
