// The second unit of particles.cu.
#include "gravity.cuh"

__device__ float3 pull(float4 body, float4 other) {
  float x = other.x - body.x, y = other.y - body.y, z = other.z - body.z;
  float inverse = rsqrtf(x * x + y * y + z * z + SOFTENING), factor = other.w * inverse * inverse * inverse;
  return {factor * x, factor * y, factor * z};
}
