// expect: clean none
// A graph search marks a neighbour from many threads, with a constant and with the launch's level.

__global__ void visit(const int *neighbours, int *visited, int *levels, int level) {
  int next = neighbours[blockIdx.x * blockDim.x + threadIdx.x];
  visited[next] = 1;
  levels[next] = level;
}

int main() {
  int *cells;
  cudaMalloc(&cells, 256 * sizeof *cells);
  cudaMemset(cells, 0, 256 * sizeof *cells);
  visit<<<2, 64>>>(cells, cells + 128, cells + 192, 3);
  return cudaDeviceSynchronize();
}
