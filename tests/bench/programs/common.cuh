// What the benchmark's programs share. Each takes an optional SCALE, which multiplies the size of its
// problem, checks its own result, and exits with 1 if that is wrong. None has a hazard.
#pragma once

#include <vector>

#include "../../gpu/check.cuh"

inline int scale_of(int argc, char **argv) {
  int scale = argc > 1 ? atoi(argv[1]) : 1;
  if (argc <= 2 && scale > 0) return scale;
  fprintf(stderr, "usage: %s [SCALE]\n", argv[0]);
  exit(2);
}

inline void require(bool is_right, const char *what) {
  if (is_right) return;
  fprintf(stderr, "wrong result: %s\n", what);
  exit(1);
}

// Numbers that look random, and are the same on the host and the GPU.
__host__ __device__ inline unsigned mix(unsigned x) {
  x = (x ^ x >> 16) * 2654435761u;
  x = (x ^ x >> 15) * 2246822519u;
  return x ^ x >> 13;
}

inline int blocks_for(size_t items, int per_block) { return (items + per_block - 1) / per_block; }

template <class T> T *allocate(size_t count) {
  T *memory;
  CHECK(cudaMalloc(&memory, count * sizeof(T)));
  return memory;
}

template <class T> T *upload(const std::vector<T> &values) {
  T *memory = allocate<T>(values.size());
  CHECK(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return memory;
}

template <class T> std::vector<T> download(const T *memory, size_t count) {
  std::vector<T> values(count);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(values.data(), memory, count * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}
