// expect: race shared
// A bulk store is awaited with the wait of cp.async, which knows nothing of its groups.
// clang-format off
__global__ void store_twice(int *out) {
  __shared__ alignas(128) int tile[32];
  tile[threadIdx.x] = 1;
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  if (threadIdx.x == 0) {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 128;" ::"l"(out), "r"((unsigned)__cvta_generic_to_shared(tile)) : "memory");  // HAZARD
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
#ifdef FIXED
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
#else
    asm volatile("cp.async.wait_group 0;" ::: "memory");
#endif
  }
  __syncthreads();
  ((volatile int *)tile)[threadIdx.x] = 2;  // HAZARD
  asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}

int main() {
  int *data = nullptr;
  cudaMalloc(&data, 4096);
  cudaMemset(data, 0, 4096);
  store_twice<<<1, 32>>>(data);
  return cudaDeviceSynchronize();
}
