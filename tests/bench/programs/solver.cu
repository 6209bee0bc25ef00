// The heat equation on a plate with cold edges, in implicit time steps of growing length. Conjugate
// gradients solve each step, and the host reads two dot products in each iteration.
#include <algorithm>
#include <cmath>

#include "common.cuh"

constexpr int WIDTH = 1024, THREADS = 256, PARTS = 512, STEPS = 40, MODES = 12, MOST_ITERATIONS = 500;

// out = (1 - rate * Laplacian) in
__global__ void apply(const double *in, double *out, int height, double rate) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, at = y * WIDTH + x;
  double around = 0;
  if (x > 0) around += in[at - 1];
  if (x < WIDTH - 1) around += in[at + 1];
  if (y > 0) around += in[at - WIDTH];
  if (y < height - 1) around += in[at + WIDTH];
  out[at] = (1 + 4 * rate) * in[at] - rate * around;
}

// y = a x + b y
__global__ void combine(double a, const double *x, double b, double *y, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] = a * x[i] + b * y[i];
}

__device__ void store_sum_of_block(double value, double *sums) {
  __shared__ double part[THREADS];
  part[threadIdx.x] = value;
  for (int half = THREADS / 2; half; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = part[0];
}

__global__ void multiply(const double *x, const double *y, double *parts, int count) {
  double sum = 0;
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < count; i += gridDim.x * THREADS) sum += x[i] * y[i];
  store_sum_of_block(sum, parts);
}

__global__ void add_parts(const double *parts, double *total) {
  double sum = 0;
  for (int i = threadIdx.x; i < PARTS; i += THREADS) sum += parts[i];
  store_sum_of_block(sum, total);
}

struct Solver {
  int height, count = height * WIDTH;
  double *residual = allocate<double>(count), *direction = allocate<double>(count), *product = allocate<double>(count);
  double *parts = allocate<double>(PARTS), *total = allocate<double>(1);

  double dot(const double *x, const double *y) {
    multiply<<<PARTS, THREADS>>>(x, y, parts, count);
    add_parts<<<1, THREADS>>>(parts, total);
    return download(total, 1)[0];
  }

  // Replaces the temperatures by those one step later, and returns the iterations that it took.
  int advance(double *heat, double rate) {
    dim3 grid(WIDTH / 32, height / 8), block(32, 8);
    int blocks = blocks_for(count, THREADS), iterations = 0;
    apply<<<grid, block>>>(heat, residual, height, rate);
    combine<<<blocks, THREADS>>>(1, heat, -1, residual, count);
    CHECK(cudaMemcpy(direction, residual, count * sizeof(double), cudaMemcpyDeviceToDevice));
    for (double error = dot(residual, residual); error > 1e-18 * count; iterations++) {
      require(iterations < MOST_ITERATIONS, "no convergence");
      apply<<<grid, block>>>(direction, product, height, rate);
      double length = error / dot(direction, product), before = error;
      combine<<<blocks, THREADS>>>(length, direction, 1, heat, count);
      combine<<<blocks, THREADS>>>(-length, product, 1, residual, count);
      error = dot(residual, residual);
      combine<<<blocks, THREADS>>>(1, residual, error / before, direction, count);
    }
    return iterations;
  }
};

static double frequency(int mode, int cells) { return M_PI * (1 + mode * mode) / (cells + 1); }

// A sum of eigenvectors, each of which only shrinks in a step.
static std::vector<double> plate(int height, const std::vector<double> &amplitudes) {
  std::vector<double> heat(height * WIDTH), row(WIDTH);
  for (int mode = 0; mode < MODES; mode++) {
    for (int x = 0; x < WIDTH; x++) row[x] = amplitudes[mode] * sin(frequency(mode, WIDTH) * (x + 1));
    for (int y = 0; y < height; y++) {
      double factor = sin(frequency(mode, height) * (y + 1));
      for (int x = 0; x < WIDTH; x++) heat[y * WIDTH + x] += factor * row[x];
    }
  }
  return heat;
}

int main(int argc, char **argv) {
  Solver solver{1024 * scale_of(argc, argv)};
  std::vector<double> amplitudes(MODES, 1);
  double *heat = upload(plate(solver.height, amplitudes));
  int iterations = 0;
  for (int step = 0; step < STEPS; step++) {
    double rate = 2 + step / 4.0;
    iterations += solver.advance(heat, rate);
    for (int mode = 0; mode < MODES; mode++)
      amplitudes[mode] /= 1 + rate * (4 - 2 * cos(frequency(mode, WIDTH)) - 2 * cos(frequency(mode, solver.height)));
  }
  std::vector<double> found = download(heat, solver.count), exact = plate(solver.height, amplitudes);
  for (int i = 0; i < solver.count; i++) require(fabs(found[i] - exact[i]) < 1e-5, "a temperature");
  printf("%d steps in %d iterations\n", STEPS, iterations);
}
