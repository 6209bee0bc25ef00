// expect: race global
// Each host thread has a stream of its own, and the producer says that it is done too early.
#include <future>
#include <thread>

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
  std::promise<void> launched, finished;
  std::thread producer([&] {
    fill<<<1, 64, 0, cudaStreamPerThread>>>(data);
#ifdef FIXED
    cudaStreamSynchronize(cudaStreamPerThread);
#endif
    launched.set_value();
    finished.get_future().wait();
  });
  launched.get_future().wait();
  twice<<<1, 64, 0, cudaStreamPerThread>>>(data, out);
  finished.set_value();
  producer.join();
  return cudaDeviceSynchronize();
}
