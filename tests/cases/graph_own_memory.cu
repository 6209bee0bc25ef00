// expect: clean
// A graph allocates its scratch memory, copies in and out, and is updated between its launches.

__global__ void twice(const int *in, int *out) {
  out[threadIdx.x] = 2 * in[threadIdx.x];
}

static cudaGraph_t capture(cudaStream_t stream, int *host, int *in, int *out) {
  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMemcpyAsync(in, host, 256, cudaMemcpyHostToDevice, stream);
  cudaMemcpyAsync(in + 64, in, 256, cudaMemcpyDeviceToDevice, stream);
  int *scratch = out;
  if (!out) cudaMallocAsync(&scratch, 256, stream);
  twice<<<1, 64, 0, stream>>>(in + 64, scratch);
  cudaMemcpyAsync(host, scratch, 256, cudaMemcpyDeviceToHost, stream);
  if (!out) cudaFreeAsync(scratch, stream);
  cudaStreamEndCapture(stream, &graph);
  return graph;
}

int main() {
  int *host, *data;
  cudaMallocHost(&host, 256);
  cudaMalloc(&data, 4096);
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaGraphExec_t allocating, updated;
  cudaGraph_t graph = capture(stream, host, data, nullptr);
  cudaGraphInstantiate(&allocating, graph);
  cudaGraphDestroy(graph);
  cudaGraphInstantiate(&updated, capture(stream, host, data + 128, data + 256));
  for (int round = 0; round < 2; round++) {
    cudaGraphLaunch(allocating, stream);
    cudaGraphLaunch(updated, stream);
    cudaGraphExecUpdateResultInfo result;
    cudaGraphExecUpdate(updated, capture(stream, host, data + 512, data + 768), &result);
  }
  return cudaDeviceSynchronize();
}
