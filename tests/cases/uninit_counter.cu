// expect: uninit global
// Two counters are never set before the atomics add to them, from lines that read the same.

__global__ void claim(int *counter) {
  atomicExch(counter + 1, threadIdx.x);
  atomicAdd(counter, 1);  // HAZARD
  counter += 2;
  atomicAdd(counter, 1);  // HAZARD
}

int main() {
  int *counter;
  cudaMalloc(&counter, 1024);
#ifdef FIXED
  cudaMemset(counter, 0, 3 * sizeof *counter);
#endif
  claim<<<4, 64>>>(counter);
  return cudaDeviceSynchronize();
}
