// One launch of one warp: all that is timed is start-up.
#include "common.cuh"

__global__ void square(int *out) { out[threadIdx.x] = threadIdx.x * threadIdx.x; }

int main() {
  int *out = allocate<int>(32);
  square<<<1, 32>>>(out);
  require(download(out, 32)[31] == 31 * 31, "the last square");
}
