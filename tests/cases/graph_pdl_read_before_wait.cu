// expect: race global
// A programmatic edge lets a graph's second kernel read before the first has written.

__global__ void fill(int *data) {
  cudaTriggerProgrammaticLaunchCompletion();
  data[threadIdx.x] = threadIdx.x;  // HAZARD
}

__global__ void scale(int *data, int *out) {
  int factor = data[200];
#ifdef FIXED
  cudaGridDependencySynchronize();
#endif
  out[threadIdx.x] = factor * data[threadIdx.x];  // HAZARD
}

int main() {
  int *data, *out;
  cudaMalloc(&data, 1024);
  cudaMalloc(&out, 1024);
  cudaMemset(data, 0, 1024);
  cudaDeviceSynchronize();
  cudaStream_t first;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config = {1, 64, 0, first, &early, 1};
  cudaGraph_t graph;
  cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
  fill<<<1, 64, 0, first>>>(data);
  cudaLaunchKernelEx(&config, scale, data, out);
  cudaStreamEndCapture(first, &graph);
  cudaGraphExec_t instance;
  cudaGraphInstantiate(&instance, graph);
  cudaGraphLaunch(instance, first);
  return cudaDeviceSynchronize();
}
