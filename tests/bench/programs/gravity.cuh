#pragma once

constexpr float SOFTENING = 0.01f;

// The acceleration of a body towards another. The mass is in w.
__device__ float3 pull(float4 body, float4 other);
