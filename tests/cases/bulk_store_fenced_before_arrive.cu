// expect: race shared
// One warp fills a tile and arrives, and another stores it in bulk. The proxy fence must precede the arrival.
// clang-format off
__global__ void hand_over(int *out) {
  __shared__ alignas(128) int tile[32];
  if (threadIdx.x < 32) {
    tile[threadIdx.x] = 1;  // HAZARD
#ifdef FIXED
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
    asm volatile("bar.arrive 1, 64;" ::: "memory");
    return;
  }
  asm volatile("bar.sync 1, 64;" ::: "memory");
  if (threadIdx.x == 32) {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 128;" ::"l"(out), "r"((unsigned)__cvta_generic_to_shared(tile)) : "memory");  // HAZARD
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
  }
}

int main() {
  int *data = nullptr;
  cudaMalloc(&data, 4096);
  cudaMemset(data, 0, 4096);
  hand_over<<<1, 64>>>(data);
  return cudaDeviceSynchronize();
}
