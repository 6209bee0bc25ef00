// queued tiny|blas: prints the seconds that the GPU spends on small kernels. Each batch is queued
// while the stream is held, so the host's pace does not count.
#include "../gpu/check.cuh"

#include <cstring>
#include <cublas_v2.h>
#include <unistd.h>

// A batch fits into the driver's queue, and is queued well within the hold.
constexpr int BATCHES = 25, ROUNDS = 200, HOLD_MICROSECONDS = 20000, LENGTH = 512;

__global__ void count(float *counts) { counts[threadIdx.x]++; }

static void need(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fprintf(stderr, "cuBLAS: %s\n", cublasGetStatusName(status));
  exit(1);
}

template <class Round> static double seconds_on_gpu(Round round) {
  cudaEvent_t start, end;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&end));
  round();  // Loads the code.
  double seconds = 0;
  for (int batch = 0; batch < BATCHES; batch++) {
    CHECK(cudaLaunchHostFunc(
        0, [](void *) { usleep(HOLD_MICROSECONDS); }, nullptr));
    CHECK(cudaEventRecord(start));
    for (int i = 0; i < ROUNDS; i++) round();
    CHECK(cudaEventRecord(end));
    CHECK(cudaEventSynchronize(end));
    float milliseconds;
    CHECK(cudaEventElapsedTime(&milliseconds, start, end));
    seconds += milliseconds / 1e3;
  }
  CHECK(cudaGetLastError());
  return seconds;
}

// The round of `workloads launches`, with its result kept on the GPU.
static double blas_seconds(float *x, float *y, float *dot) {
  cublasHandle_t blas;
  need(cublasCreate(&blas));
  need(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
  return seconds_on_gpu([&] {
    need(cublasSdot(blas, LENGTH, x, 1, y, 1, dot));
    need(cublasSaxpy(blas, LENGTH, dot, x, 1, y, 1));
  });
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  float *x;
  CHECK(cudaMalloc(&x, 3 * LENGTH * sizeof *x));
  CHECK(cudaMemset(x, 0, 3 * LENGTH * sizeof *x));
  printf("%.6f\n", strcmp(argv[1], "blas") == 0 ? blas_seconds(x, x + LENGTH, x + 2 * LENGTH)
                                                : seconds_on_gpu([&] { count<<<1, 32>>>(x); }));
}
