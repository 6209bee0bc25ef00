// expect: race global
// Two child graphs are added to a graph, and no edge joins them.

__global__ void fill(int *data) {
  data[threadIdx.x] = threadIdx.x;  // HAZARD
}

__global__ void twice(const int *data, int *out) {
  out[threadIdx.x] = 2 * data[threadIdx.x];  // HAZARD
}

int main() {
  int *data, *out;
  cudaMalloc(&data, 1024);
  cudaMalloc(&out, 1024);
  cudaMemset(data, 0, 1024);
  cudaDeviceSynchronize();
  cudaStream_t first;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaGraph_t producer, consumer, graph;
  cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(data + 64, 0, 4, first);
  fill<<<1, 64, 0, first>>>(data);
  cudaStreamEndCapture(first, &producer);
  cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
  twice<<<1, 64, 0, first>>>(data, out);
  cudaStreamEndCapture(first, &consumer);
  cudaGraphNode_t nodes[2];
  cudaGraphCreate(&graph, 0);
  cudaGraphAddChildGraphNode(&nodes[0], graph, nullptr, 0, producer);
#ifdef FIXED
  cudaGraphAddChildGraphNode(&nodes[1], graph, nodes, 1, consumer);
#else
  cudaGraphAddChildGraphNode(&nodes[1], graph, nullptr, 0, consumer);
#endif
  cudaGraphExec_t instance;
  cudaGraphInstantiate(&instance, graph);
  cudaGraphLaunch(instance, first);
  return cudaDeviceSynchronize();
}
