// expect: race global
// The writer's fence stands before the data, not between the data and the flag.

__global__ void hand_over(int *data, int *ready, int *out) {
  if (blockIdx.x == 0) {
#ifdef FIXED
    *data = 42;
    __threadfence();
#else
    __threadfence();
    *data = 42;  // HAZARD
#endif
    atomicExch(ready, 1);
  } else {
    while (!atomicAdd(ready, 0)) __nanosleep(100);
    __threadfence();
    int value = *data;  // HAZARD
    out[blockIdx.x] = value;
  }
}

int main() {
  int *data, *ready, *out;
  cudaMalloc(&data, 4);
  cudaMalloc(&ready, 4);
  cudaMalloc(&out, 16);
  cudaMemset(data, 0, 4);
  cudaMemset(ready, 0, 4);
  hand_over<<<4, 1>>>(data, ready, out);
  return cudaDeviceSynchronize();
}
