// expect: race global
// A captured graph forks before the kernel that both branches need.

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
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEvent_t fork, join;
  cudaEventCreate(&fork);
  cudaEventCreate(&join);
  cudaGraph_t graph;
  cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
  cudaEventRecord(fork, first);
  fill<<<1, 64, 0, first>>>(data);
#ifdef FIXED
  cudaEventRecord(fork, first);
#endif
  cudaStreamWaitEvent(second, fork);
  twice<<<1, 64, 0, first>>>(data, out);
  twice<<<1, 64, 0, second>>>(data, out + 64);
  cudaEventRecord(join, second);
  cudaStreamWaitEvent(first, join);
  cudaMemsetAsync(out, 0, 1024, first);
  cudaStreamEndCapture(first, &graph);
  cudaGraphExec_t instance;
  cudaGraphInstantiate(&instance, graph);
  cudaGraphLaunch(instance, first);
  cudaGraphLaunch(instance, second);
  return cudaDeviceSynchronize();
}
