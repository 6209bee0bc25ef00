// expect: race global
// One kernel runs in two streams at once, with the same scratch cells.

__global__ void work(int *scratch, int slot) {
  scratch[2 * (blockIdx.x * blockDim.x + threadIdx.x) + slot] = slot;  // HAZARD
}

int main() {
  int *out;
  cudaMalloc(&out, 1024);
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  work<<<2, 64, 0, first>>>(out, 0);
#ifdef FIXED
  work<<<2, 64, 0, second>>>(out, 1);
#else
  work<<<2, 64, 0, second>>>(out, 0);
#endif
  return cudaDeviceSynchronize();
}
