// The tests of a template library: five kernels, each for five types and twelve shapes of tile. Each of
// the 300 runs once, on an input of its own, and is held against the host's result.
#include <algorithm>

#include "common.cuh"

constexpr int RADIUS = 2;

template <class T, int THREADS, int ITEMS> __global__ void polynomial(const T *in, T *out, int count) {
  for (int k = 0; k < ITEMS; k++) {
    int i = (blockIdx.x * ITEMS + k) * THREADS + threadIdx.x;
    if (i < count) out[i] = (in[i] + 2) * in[i] + 1;
  }
}

// What lies beyond the input counts as zero.
template <class T> __host__ __device__ T item(const T *in, int i, int count) { return i >= 0 && i < count ? in[i] : 0; }

template <class T, int THREADS, int ITEMS> __global__ void sum_tiles(const T *in, T *out, int count) {
  __shared__ T warps[THREADS / 32];
  T sum = 0;
  for (int k = 0; k < ITEMS; k++) sum += item(in, (blockIdx.x * ITEMS + k) * THREADS + threadIdx.x, count);
  for (int distance = 16; distance; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x) return;
  for (int warp = 1; warp < THREADS / 32; warp++) sum += warps[warp];
  out[blockIdx.x] = sum;
}

template <class T, int THREADS, int ITEMS> __global__ void scan_tiles(const T *in, T *out, int count) {
  __shared__ T sums[THREADS];
  int t = threadIdx.x, first = (blockIdx.x * THREADS + t) * ITEMS;
  T own[ITEMS], sum = 0;
  for (int k = 0; k < ITEMS; k++) own[k] = sum += item(in, first + k, count);
  for (int distance = 1; distance < THREADS; distance *= 2) {
    sums[t] = sum;
    __syncthreads();
    if (t >= distance) sum += sums[t - distance];
    __syncthreads();
  }
  for (int k = 0; k < ITEMS; k++)
    if (first + k < count) out[first + k] = sum - own[ITEMS - 1] + own[k];
}

template <class T, int THREADS, int ITEMS> __global__ void sum_windows(const T *in, T *out, int count) {
  constexpr int TILE = THREADS * ITEMS;
  __shared__ T tile[TILE + 2 * RADIUS];
  int first = blockIdx.x * TILE;
  for (int i = threadIdx.x; i < TILE + 2 * RADIUS; i += THREADS) tile[i] = item(in, first + i - RADIUS, count);
  __syncthreads();
  for (int i = threadIdx.x; i < TILE && first + i < count; i += THREADS) {
    T sum = 0;
    for (int k = 0; k <= 2 * RADIUS; k++) sum += tile[i + k];
    out[first + i] = sum;
  }
}

// Looks each item up in a table that is the start of its own tile.
template <class T, int THREADS, int ITEMS> __global__ void look_up(const T *in, T *out, int count) {
  __shared__ T table[THREADS];
  int first = blockIdx.x * THREADS * ITEMS + threadIdx.x;
  table[threadIdx.x] = item(in, first, count);
  __syncthreads();
  for (int k = 0, i = first; k < ITEMS && i < count; k++, i += THREADS) out[i] = table[(int)in[i]];
}

static int scale, tests;

// The items are below 32, so all sums are exact. `wanted(in, count, i)` is output i.
template <class T, class Wanted>
void test(const char *name, void (*kernel)(const T *, T *, int), int threads, int tile, int inputs_per_output, Wanted wanted) {
  int count = scale * (5000 + 37 * tests++), outputs = blocks_for(count, inputs_per_output);
  std::vector<T> items(count);
  for (int i = 0; i < count; i++) items[i] = mix(tests << 20 ^ i) % 32;
  T *in = upload(items), *out = allocate<T>(outputs);
  kernel<<<blocks_for(count, tile), threads>>>(in, out, count);
  std::vector<T> found = download(out, outputs);
  for (int i = 0; i < outputs; i++) require(found[i] == wanted(items.data(), count, i), name);
  CHECK(cudaFree(in));
  CHECK(cudaFree(out));
}

template <class T> T sum_of(const T *in, int count, int first, int end) {
  T sum = 0;
  for (int i = first; i < end; i++) sum += item(in, i, count);
  return sum;
}

template <class T, int THREADS, int ITEMS> void test_kernels() {
  constexpr int TILE = THREADS * ITEMS;
  T running = 0;
  test<T>("polynomial", polynomial<T, THREADS, ITEMS>, THREADS, TILE, 1,
          [](const T *in, int, int i) { return (in[i] + 1) * (in[i] + 1); });
  test<T>("sum_tiles", sum_tiles<T, THREADS, ITEMS>, THREADS, TILE, TILE,
          [](const T *in, int count, int i) { return sum_of(in, count, i * TILE, (i + 1) * TILE); });
  test<T>("scan_tiles", scan_tiles<T, THREADS, ITEMS>, THREADS, TILE, 1,
          [&](const T *in, int, int i) { return running = in[i] + (i % TILE ? running : 0); });
  test<T>("sum_windows", sum_windows<T, THREADS, ITEMS>, THREADS, TILE, 1,
          [](const T *in, int count, int i) { return sum_of(in, count, i - RADIUS, i + RADIUS + 1); });
  test<T>("look_up", look_up<T, THREADS, ITEMS>, THREADS, TILE, 1,
          [](const T *in, int count, int i) { return item(in, i / TILE * TILE + (int)in[i], count); });
}

template <class T, int... THREADS> void test_shapes() {
  ((test_kernels<T, THREADS, 1>(), test_kernels<T, THREADS, 2>(), test_kernels<T, THREADS, 4>()), ...);
}

template <class... T> void test_types() { (test_shapes<T, 32, 64, 128, 256>(), ...); }

int main(int argc, char **argv) {
  scale = scale_of(argc, argv);
  test_types<int, unsigned, long long, float, double>();
  printf("%d tests passed\n", tests);
}
