// expect: clean
// The last copies read less than they write, or nothing, up to the very end of the input.

__global__ void fetch(const char *in, int bytes, int *out) {
  __shared__ alignas(16) int tile[256];
  int t = threadIdx.x, left = max(0, min(16, bytes - 16 * t));
  unsigned target = __cvta_generic_to_shared(&tile[4 * t]);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(target), "l"(in + 16 * t), "r"(left)
               : "memory");
  asm volatile("cp.async.wait_all;" ::
                   : "memory");
  __syncthreads();
  for (int i = t; i < 256; i += 64) out[i] = tile[255 - i];
}

int main() {
  char *in;
  int *out;
  cudaMalloc(&in, 708);
  cudaMalloc(&out, 1024);
  cudaMemset(in, 1, 708);
  fetch<<<1, 64>>>(in, 708, out);
  return cudaDeviceSynchronize();
}
