// expect: clean
// A host function tells the host that a kernel is done. The trace cannot show that.
#include <atomic>

__global__ void fill(int *data) {
  data[threadIdx.x] = threadIdx.x;
}

__global__ void twice(const int *data, int *out) {
  out[threadIdx.x] = 2 * data[threadIdx.x];
}

static std::atomic<bool> done;

int main() {
  int *data, *out;
  cudaMalloc(&data, 1024);
  cudaMalloc(&out, 1024);
  cudaMemset(data, 0, 1024);
  cudaDeviceSynchronize();
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  fill<<<1, 64, 0, first>>>(data);
  cudaHostFn_t tell = [](void *) { done = true; };
  cudaLaunchHostFunc(first, tell, nullptr);
  while (!done) continue;
  twice<<<1, 64, 0, second>>>(data, out);
  return cudaDeviceSynchronize();
}
