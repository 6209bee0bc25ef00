// expect: clean
// Loads take in padding, unused members, and memory that only the host has written.

struct alignas(16) Point {
  float x, y, z, unused;
};

struct alignas(4) Tag {
  short number;
  char kind;
};

__device__ int offsets[64];

__global__ void make(Point *points, Tag *tags) {
  points[threadIdx.x].x = points[threadIdx.x].y = points[threadIdx.x].z = 1;
  tags[threadIdx.x].number = tags[threadIdx.x].kind = 2;
}

__global__ void use(const Point *points, Tag *tags, int *managed, const int *pinned) {
  __shared__ Tag staged[64];
  int t = threadIdx.x;
  Point point = points[t];
  staged[t].number = tags[t].number;
  staged[t].kind = tags[t].kind;
  __syncthreads();
  tags[t] = staged[63 - t];
  managed[t] += point.x + point.y + point.z + pinned[t] + offsets[t];
}

int main() {
  Point *points;
  Tag *tags;
  int *managed, *pinned;
  cudaMalloc(&points, 64 * sizeof *points);
  cudaMalloc(&tags, 64 * sizeof *tags);
  cudaMallocManaged(&managed, 256);
  cudaMallocHost(&pinned, 256);
  for (int i = 0; i < 64; i++) managed[i] = pinned[i] = i;
  make<<<1, 64>>>(points, tags);
  use<<<1, 64>>>(points, tags, managed, pinned);
  return cudaDeviceSynchronize();
}
