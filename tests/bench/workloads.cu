// The benchmark set: twelve CUDA workloads, one per run.
//   nvcc -O3 -lineinfo -arch=sm_90 workloads.cu -lcublas -o workloads
//   ./workloads NAME [SCALE]      prints "NAME <seconds>" for the GPU phase alone
// Each runs once at a tiny size first, so the printed time leaves out start-up and code loading.
// Only "slab" has hazards of its own.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cub/cub.cuh>
#include <cublas_v2.h>
#include <cuda_fp16.h>

#define CHECK(call)                                          \
  do {                                                       \
    if (int status = (int)(call)) {                          \
      fprintf(stderr, "%s failed with %d\n", #call, status); \
      exit(1);                                               \
    }                                                        \
  } while (0)

template <class T> static T *zeros(size_t count) {
  T *p;
  CHECK(cudaMalloc(&p, count * sizeof(T)));
  CHECK(cudaMemset(p, 0, count * sizeof(T)));
  return p;
}

__global__ void scramble(unsigned *out, size_t n, unsigned modulus) {
  size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
  unsigned h = (unsigned)i * 2654435761u;
  h = (h ^ (h >> 15)) * 2246822519u;
  if (i < n) out[i] = (h ^ (h >> 13)) % modulus;
}

static unsigned *randoms(size_t n, unsigned modulus) {
  unsigned *p = zeros<unsigned>(n);
  scramble<<<(n + 255) / 256, 256>>>(p, n, modulus);
  return p;
}

// Every thread of every block stages a whole plane, adds to it and writes it back.
// Blocks lose each other's updates in global memory.
constexpr int kSide = 100, kPlane = kSide * kSide;
__global__ void slab(float *volume, const float *weight, int points, int planes) {
  __shared__ float plane[kPlane];
  int point = blockIdx.x * blockDim.x + threadIdx.x;
  if (point >= points) return;
  float w = weight[point] + 1.f;
  for (int p = 0; p < planes; p++) {
    for (int i = 0; i < kPlane; i++) plane[i] = volume[p * kPlane + i];
    __syncthreads();
    for (int row = 50; row < 57; row++)
      for (int col = 50; col < 57; col++) atomicAdd(&plane[row * kSide + col], w);
    __syncthreads();
    for (int i = 0; i < kPlane; i++) volume[p * kPlane + i] = plane[i];
  }
}

__global__ void matmul(const float *a, const float *b, float *c, int n) {
  __shared__ float ta[16][16], tb[16][16];
  int x = threadIdx.x, y = threadIdx.y, col = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
  float sum = 0;
  for (int t = 0; t < n; t += 16) {
    ta[y][x] = a[row * n + t + x];
    tb[y][x] = b[(t + y) * n + col];
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += ta[y][k] * tb[k][x];
    __syncthreads();
  }
  c[row * n + col] = sum;
}

__global__ void reduce(const float *in, float *total) {
  __shared__ float part[256];
  part[threadIdx.x] = in[blockIdx.x * 256 + threadIdx.x];
  __syncthreads();
  for (int half = 128; half; half /= 2) {
    if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) atomicAdd(total, part[0]);
}

__global__ void transpose(const float *in, float *out, int n) {
  __shared__ float tile[32][33];
  int bx = blockIdx.x * 32, by = blockIdx.y * 32, x = threadIdx.x;
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][x] = in[(size_t)(by + y) * n + bx + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[(size_t)(bx + y) * n + by + x] = tile[x][y];
}

__global__ void stencil(const float *in, float *out, int n) {
  __shared__ float tile[10][34];
  int x0 = blockIdx.x * 32, y0 = blockIdx.y * 8;
  for (int i = threadIdx.y * 32 + threadIdx.x; i < 340; i += 256) {
    int x = min(max(x0 + i % 34 - 1, 0), n - 1), y = min(max(y0 + i / 34 - 1, 0), n - 1);
    tile[i / 34][i % 34] = in[y * n + x];
  }
  __syncthreads();
  int x = threadIdx.x + 1, y = threadIdx.y + 1;
  out[(y0 + y - 1) * n + x0 + x - 1] =
      .25f * (tile[y - 1][x] + tile[y + 1][x] + tile[y][x - 1] + tile[y][x + 1]);
}

__global__ void histogram(const unsigned *keys, size_t n, unsigned *bins) {
  __shared__ unsigned local[256];
  local[threadIdx.x] = 0;
  __syncthreads();
  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) atomicAdd(&local[keys[i]], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], local[threadIdx.x]);
}

__global__ void spmv(const unsigned *column, const float *value, const float *x, float *y, int rows) {
  int row = blockIdx.x * 256 + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < 16; k++) sum += value[k * rows + row] * x[column[k * rows + row]];
  y[row] = sum;
}

__global__ void triad(const float *a, const float *b, float *c) {
  size_t i = blockIdx.x * (size_t)256 + threadIdx.x;
  c[i] = a[i] + 3.f * b[i];
}

// Calls step(true) to warm up, then times step(false).
template <class Step> static void timed(const char *name, Step step) {
  step(true);
  CHECK(cudaDeviceSynchronize());
  auto start = std::chrono::steady_clock::now();
  step(false);
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
  printf("%s %.6f\n", name, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

static cublasHandle_t blas() {
  cublasHandle_t handle;
  CHECK(cublasCreate(&handle));
  return handle;
}

int main(int argc, char **argv) {
  const char *name = argc > 1 ? argv[1] : "";
  int scale = argc > 2 ? atoi(argv[2]) : 1;
  auto is = [&](const char *s) { return strcmp(name, s) == 0; };
  auto repeat = [&](auto launch) {
    timed(name, [&](bool tiny) { for (int r = 0; r < (tiny ? 1 : scale); r++) launch(tiny); });
  };
  const size_t big = 1 << 24;
  const float one = 1, zero = 0;

  if (is("slab")) {  // SCALE is the number of planes; 100 is the size that stalls online checkers.
    float *volume = zeros<float>((size_t)kPlane * scale), *weight = zeros<float>(10000);
    timed(name, [&](bool tiny) { slab<<<10, 1024>>>(volume, weight, 10000, tiny ? 0 : scale); });
  } else if (is("matmul")) {
    float *a = zeros<float>(1 << 20), *b = zeros<float>(1 << 20), *c = zeros<float>(1 << 20);
    repeat([&](bool tiny) { int n = tiny ? 16 : 1024; matmul<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(a, b, c, n); });
  } else if (is("reduce")) {
    float *in = zeros<float>(big), *total = zeros<float>(1);
    repeat([&](bool tiny) { reduce<<<tiny ? 1 : big / 256, 256>>>(in, total); });
  } else if (is("transpose")) {
    float *in = zeros<float>(big), *out = zeros<float>(big);
    repeat([&](bool tiny) { int n = tiny ? 32 : 4096; transpose<<<dim3(n / 32, n / 32), dim3(32, 8)>>>(in, out, n); });
  } else if (is("stencil")) {
    float *in = zeros<float>(big), *out = zeros<float>(big);
    repeat([&](bool tiny) { int n = tiny ? 32 : 4096; stencil<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(in, out, n); });
  } else if (is("histogram")) {
    unsigned *keys = randoms(big, 256), *bins = zeros<unsigned>(256);
    repeat([&](bool tiny) { histogram<<<tiny ? 1 : 1056, 256>>>(keys, tiny ? 256 : big, bins); });
  } else if (is("spmv")) {
    int rows = 1 << 20;
    unsigned *column = randoms(big, rows);
    float *value = zeros<float>(big), *x = zeros<float>(rows), *y = zeros<float>(rows);
    repeat([&](bool tiny) { spmv<<<tiny ? 1 : rows / 256, 256>>>(column, value, x, y, rows); });
  } else if (is("triad")) {
    float *a = zeros<float>(big), *b = zeros<float>(big), *c = zeros<float>(big);
    repeat([&](bool tiny) { triad<<<tiny ? 1 : big / 256, 256>>>(a, b, c); });
  } else if (is("sort")) {
    int n = 1 << 22;
    unsigned *in = randoms(n, ~0u), *out = zeros<unsigned>(n);
    size_t bytes = 0;
    CHECK(cub::DeviceRadixSort::SortKeys(nullptr, bytes, in, out, n));
    char *scratch = zeros<char>(bytes);
    repeat([&](bool tiny) { CHECK(cub::DeviceRadixSort::SortKeys(scratch, bytes, in, out, tiny ? 20000 : n)); });
  } else if (is("sgemm")) {
    int n = 2048;
    cublasHandle_t h = blas();
    float *a = zeros<float>(n * n), *b = zeros<float>(n * n), *c = zeros<float>(n * n);
    repeat([&](bool) { CHECK(cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, b, n, &zero, c, n)); });
  } else if (is("hgemm")) {
    int n = 2048;
    cublasHandle_t h = blas();
    __half *a = zeros<__half>(n * n), *b = zeros<__half>(n * n), *c = zeros<__half>(n * n);
    repeat([&](bool) {
      CHECK(cublasGemmEx(h, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &one, a, CUDA_R_16F, n, b, CUDA_R_16F, n, &zero, c,
                         CUDA_R_16F, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    });
  } else if (is("launches")) {  // Many tiny library calls, each result read by the host.
    cublasHandle_t h = blas();
    float *x = zeros<float>(512), *y = zeros<float>(512), dot;
    repeat([&](bool tiny) {
      for (int i = 0; i < (tiny ? 1 : 1000); i++) {
        CHECK(cublasSdot(h, 512, x, 1, y, 1, &dot));
        CHECK(cublasSaxpy(h, 512, &dot, x, 1, y, 1));
      }
    });
  } else {
    fprintf(stderr, "usage: workloads slab|matmul|reduce|transpose|stencil|histogram|spmv|triad|sort|sgemm|hgemm|launches [SCALE]\n");
    return 2;
  }
}
