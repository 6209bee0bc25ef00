// expect: race shared
// A warp loads as a matrix the rows that the other warp writes. Lanes from 16 on name no row.
#define LOAD_MATRICES(a, b, row)                                          \
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];" \
               : "=r"(a), "=r"(b)                                         \
               : "r"(row)                                                 \
               : "memory")

__global__ void swap_tiles(int *out) {
  __shared__ alignas(16) int rows[32][4];
  int t = threadIdx.x, lane = t % 32, a, b;
  if (lane < 16) *(int4 *)rows[t / 32 * 16 + lane] = make_int4(t, t, t, t);  // HAZARD
#ifdef FIXED
  __syncthreads();
#else
  __syncwarp();
#endif
  unsigned row = __cvta_generic_to_shared(rows[(1 - t / 32) * 16 + lane]);
  LOAD_MATRICES(a, b, row);  // HAZARD
  out[t] = a + b;
}

int main() {
  int *out;
  cudaMalloc(&out, 1024);
  swap_tiles<<<1, 64>>>(out);
  return cudaDeviceSynchronize();
}
