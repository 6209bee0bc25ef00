// many launches|graphs|streams|failures COUNT: makes that many small launches, and prints the
// seconds that they take, and the peak resident MB after a fifth of them and at the end.
#include "../gpu/check.cuh"

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/resource.h>

__global__ void count(unsigned *counts) { counts[threadIdx.x]++; }

static double peak_megabytes() {
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024.0;
}

static cudaGraphExec_t graph_of_one_launch(unsigned *counts, cudaStream_t stream) {
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  count<<<1, 32, 0, stream>>>(counts);
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&instance, graph));
  return instance;
}

static void launch_in_new_stream(unsigned *counts) {
  cudaStream_t stream;
  cudaEvent_t event;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaEventCreate(&event));
  count<<<1, 32, 0, stream>>>(counts);
  CHECK(cudaEventRecord(event, stream));
  CHECK(cudaEventSynchronize(event));
  CHECK(cudaEventDestroy(event));
  CHECK(cudaStreamDestroy(stream));
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  auto is = [&](const char *name) { return strcmp(argv[1], name) == 0; };
  unsigned *counts;
  cudaStream_t stream;
  CHECK(cudaMalloc(&counts, 32 * sizeof *counts));
  CHECK(cudaMemset(counts, 0, 32 * sizeof *counts));
  CHECK(cudaStreamCreate(&stream));
  count<<<1, 32, 0, stream>>>(counts);
  cudaGraphExec_t instance = is("graphs") ? graph_of_one_launch(counts, stream) : nullptr;
  CHECK(cudaDeviceSynchronize());
  double early = 0;
  auto start = std::chrono::steady_clock::now();
  for (long i = 0, total = atol(argv[2]); i < total; i++) {
    if (instance)
      CHECK(cudaGraphLaunch(instance, stream));
    else if (is("streams"))
      launch_in_new_stream(counts);
    else
      count<<<1, is("failures") ? 2048 : 32, 0, stream>>>(counts);
    if (i == total / 5) early = peak_megabytes();
  }
  CHECK(cudaDeviceSynchronize());
  std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  printf("%.6f %.1f %.1f\n", seconds.count(), early, peak_megabytes());
}
