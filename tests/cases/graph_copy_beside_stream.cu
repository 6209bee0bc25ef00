// expect: race global
// A graph copies a buffer that a kernel in another stream fills.

__global__ void fill(int *data) {
  data[threadIdx.x] = threadIdx.x;  // HAZARD
}

int main() {
  int *data, *out;
  cudaMalloc(&data, 1024);
  cudaMalloc(&out, 1024);
  cudaMemset(data, 0, 1024);
  cudaDeviceSynchronize();
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaGraph_t graph;
  cudaStreamBeginCapture(second, cudaStreamCaptureModeGlobal);
  cudaMemcpyAsync(out, data, 256, cudaMemcpyDeviceToDevice, second);
  cudaStreamEndCapture(second, &graph);
  cudaGraphExec_t instance;
  cudaGraphInstantiate(&instance, graph);
#ifdef FIXED
  fill<<<1, 64, 0, second>>>(data);
#else
  fill<<<1, 64, 0, first>>>(data);
#endif
  cudaGraphLaunch(instance, second);  // HAZARD
  return cudaDeviceSynchronize();
}
