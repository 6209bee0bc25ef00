// expect: race shared
// Two warps store their matrices to the same rows.
#define STORE_MATRIX(row, value)                                                             \
  asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(row), "r"(value) \
               : "memory")

__global__ void store_tiles(int *out) {
  __shared__ alignas(16) int rows[16][4];
  int t = threadIdx.x;
#ifdef FIXED
  int first = t / 32 * 8;
#else
  int first = 0;
#endif
  unsigned row = __cvta_generic_to_shared(rows[first + t % 8]);
  STORE_MATRIX(row, t);  // HAZARD
  __syncthreads();
  out[t] = rows[first + t % 8][t % 4];
}

int main() {
  int *out;
  cudaMalloc(&out, 1024);
  store_tiles<<<1, 64>>>(out);
  return cudaDeviceSynchronize();
}
