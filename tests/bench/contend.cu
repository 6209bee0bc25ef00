// Many blocks at one address.
//   contend lock|count BLOCKS
#include <cstdlib>
#include <cstring>

__global__ void take_lock(int *lock, int *total) {
  while (atomicCAS(lock, 0, 1) != 0) __nanosleep(20000);
  __threadfence();
  *total += 1;
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void count(int *counter, int *values) {
  values[blockIdx.x] = 1;
  __threadfence();
  if (atomicAdd(counter, 1) != gridDim.x - 1) return;
  __threadfence();
  int sum = 0;
  for (int b = 0; b < gridDim.x; b++) sum += values[b];
  *counter = sum;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  int blocks = atoi(argv[2]), *memory;
  cudaMalloc(&memory, (blocks + 1) * sizeof *memory);
  cudaMemset(memory, 0, (blocks + 1) * sizeof *memory);
  (strcmp(argv[1], "lock") ? count : take_lock)<<<blocks, 1>>>(memory, memory + 1);
  return cudaDeviceSynchronize();
}
