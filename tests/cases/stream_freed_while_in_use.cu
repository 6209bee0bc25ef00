// expect: race global
// One stream frees what another may still be writing. The pool may then hand it to a third.
#include <unistd.h>
#include <initializer_list>

__global__ void fill(int *data) {
  data[threadIdx.x] = threadIdx.x;  // HAZARD
}

int main() {
  int *scratch;
  cudaStream_t owner, borrower, next;
  for (cudaStream_t *stream : {&owner, &borrower, &next}) cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
  cudaEvent_t filled;
  cudaEventCreate(&filled);
  cudaMallocAsync(&scratch, 1024, owner);
  cudaStreamSynchronize(owner);
  fill<<<1, 64, 0, borrower>>>(scratch);
  cudaEventRecord(filled, borrower);
#ifdef FIXED
  cudaStreamWaitEvent(owner, filled);
#endif
  cudaFreeAsync(scratch, owner);  // HAZARD
#ifdef FIXED
  usleep(20000);
  cudaMallocAsync(&scratch, 1024, next);
  fill<<<1, 64, 0, next>>>(scratch);
#endif
  return cudaDeviceSynchronize();
}
