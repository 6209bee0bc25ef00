// expect: race shared
// One warp hands a value to another through a volatile flag, without a fence before the flag.

__global__ void hand_over(int *out) {
  __shared__ volatile int ready;
  __shared__ int value;
  if (threadIdx.x == 0) ready = value = 0;
  __syncthreads();
  if (threadIdx.x == 0) {
    value = clock();  // HAZARD
#ifdef FIXED
    __threadfence_block();
#endif
    ready = 1;
  } else if (threadIdx.x >= 32) {
    while (!ready) __nanosleep(50);
    __threadfence_block();
    out[threadIdx.x] = value;  // HAZARD
  }
}

int main() {
  int *out;
  cudaMalloc(&out, 384);
  hand_over<<<1, 96>>>(out);
  return cudaDeviceSynchronize();
}
