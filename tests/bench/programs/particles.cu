// Bodies under gravity. It is built with -rdc=true, and calls a function in gravity.cu.
#include <cmath>

#include "common.cuh"
#include "gravity.cuh"

constexpr int THREADS = 128, STEPS = 100;
constexpr float TIME_STEP = 0.002f;

__global__ void accelerate(const float4 *bodies, int count, float3 *accelerations) {
  __shared__ float4 tile[THREADS];
  int i = blockIdx.x * THREADS + threadIdx.x;
  float4 body = bodies[i];
  float3 sum = {0, 0, 0};
  for (int first = 0; first < count; first += THREADS) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
    for (int k = 0; k < THREADS; k++) {
      float3 part = pull(body, tile[k]);
      sum = {sum.x + part.x, sum.y + part.y, sum.z + part.z};
    }
    __syncthreads();
  }
  accelerations[i] = sum;
}

__global__ void advance(const float3 *accelerations, float3 *velocities, float4 *bodies, float time) {
  int i = blockIdx.x * THREADS + threadIdx.x;
  float3 a = accelerations[i], v = velocities[i];
  float4 body = bodies[i];
  velocities[i] = v = {v.x + time * a.x, v.y + time * a.y, v.z + time * a.z};
  bodies[i] = {body.x + time * v.x, body.y + time * v.y, body.z + time * v.z, body.w};
}

static bool is_right(float3 found, float4 body, const std::vector<float4> &bodies) {
  double error[3] = {found.x, found.y, found.z};
  for (float4 other : bodies) {
    double x = other.x - body.x, y = other.y - body.y, z = other.z - body.z;
    double square = x * x + y * y + z * z + SOFTENING, factor = other.w / (square * sqrt(square));
    error[0] -= factor * x, error[1] -= factor * y, error[2] -= factor * z;
  }
  return fabs(error[0]) + fabs(error[1]) + fabs(error[2]) < 1e-3;
}

int main(int argc, char **argv) {
  int count = 4096 * scale_of(argc, argv), blocks = count / THREADS;
  auto random = [](int seed) { return mix(seed) % 10000 / 10000.f; };
  std::vector<float4> start(count);
  for (int i = 0; i < count; i++) start[i] = {random(3 * i), random(3 * i + 1), random(3 * i + 2), 1.f / count};
  float4 *bodies = upload(start);
  float3 *velocities = upload(std::vector<float3>(count)), *accelerations = allocate<float3>(count);
  accelerate<<<blocks, THREADS>>>(bodies, count, accelerations);
  for (int step = 0; step < STEPS; step++) {
    advance<<<blocks, THREADS>>>(accelerations, velocities, bodies, TIME_STEP);
    accelerate<<<blocks, THREADS>>>(bodies, count, accelerations);
  }
  std::vector<float4> end = download(bodies, count);
  std::vector<float3> found = download(accelerations, count);
  double inward = 0;
  for (int i = 0; i < count; i++) inward += (fabs(start[i].x - 0.5) - fabs(end[i].x - 0.5)) / count;
  require(inward > 0.005, "the cloud has not contracted");
  for (int i = 0; i < count; i += count / 64 + 1) require(is_right(found[i], end[i], end), "an acceleration");
  printf("%d steps of %d bodies\n", STEPS, count);
}
