// C = A B^T for several shapes, on Hopper. One warp loads tiles through tensor maps into a ring of
// stages, and two warpgroups multiply them with wgmma.
#include <cuda.h>
#include <cuda/ptx>
#include <cuda_fp16.h>

#include "common.cuh"

namespace ptx = cuda::ptx;

// A block computes a square of C. A tile's row has 128 bytes, as its swizzle needs.
constexpr int SIDE = 128, DEPTH = 64, STAGES = 4, CONSUMERS = 256, THREADS = CONSUMERS + 32, SWIZZLE_BYTES = 1024;

struct Stage {
  half a[SIDE * DEPTH], b[SIDE * DEPTH];
};

#define EIGHT(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), "+f"(d[i + 7])
#define SUMS EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48), EIGHT(56)

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
// K-major with 128-byte swizzle; groups of 8 rows are 1024 bytes apart.
__device__ unsigned long long describe(const half *matrix) {
  return (__cvta_generic_to_shared(matrix) & 0x3ffff) >> 4 | 1ull << 16 | (1024ull >> 4) << 32 | 1ull << 62;
}

__device__ __forceinline__ void add_product(float (&d)[64], const half *a, const half *b) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
      "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
      "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
      "}, %64, %65, 1, 1, 1, 0, 0;"
      : SUMS
      : "l"(describe(a)), "l"(describe(b))
      : "memory");
}

__device__ void await(uint64_t *barrier, int phase) {
  while (!ptx::mbarrier_try_wait_parity(barrier, phase % 2)) continue;
}

__device__ void produce(const CUtensorMap *a, const CUtensorMap *b, Stage *stages, uint64_t *full, uint64_t *empty, int rounds) {
  for (int round = 0; round < rounds; round++) {
    int s = round % STAGES, in_a[2] = {round * DEPTH, (int)blockIdx.y * SIDE}, in_b[2] = {round * DEPTH, (int)blockIdx.x * SIDE};
    if (round >= STAGES) await(&empty[s], round / STAGES - 1);
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &full[s], sizeof(Stage));
    ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, stages[s].a, a, in_a, &full[s]);
    ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, stages[s].b, b, in_b, &full[s]);
  }
}

// Each warpgroup has 64 rows. One round's products stay in flight while it waits for the next stage.
__device__ void consume(const Stage *stages, uint64_t *full, uint64_t *empty, int rounds, float *c, int n) {
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  float d[64] = {};
  for (int round = 0; round < rounds; round++) {
    const Stage &stage = stages[round % STAGES];
    await(&full[round % STAGES], round / STAGES);
    __syncwarp();
    asm volatile("wgmma.fence.sync.aligned;"
                 : SUMS
                 :
                 : "memory");
#pragma unroll
    for (int k = 0; k < DEPTH; k += 16) add_product(d, stage.a + warp / 4 * 64 * DEPTH + k, stage.b + k);
    asm volatile("wgmma.commit_group.sync.aligned;"
                 :
                 :
                 : "memory");
    asm volatile("wgmma.wait_group.sync.aligned 1;"
                 :
                 :
                 : "memory");
    if (round > 0 && lane == 0) ptx::mbarrier_arrive(&empty[(round - 1) % STAGES]);
  }
  __syncwarp();
  asm volatile("wgmma.wait_group.sync.aligned 0;"
               : SUMS
               :
               : "memory");
  size_t row = blockIdx.y * SIDE + warp * 16 + lane / 4, column = blockIdx.x * SIDE + lane % 4 * 2;
#pragma unroll
  for (int i = 0; i < 64; i += 2) *(float2 *)&c[(row + i % 4 * 4) * n + column + i / 4 * 8] = {d[i], d[i + 1]};
}
#endif

__global__ void __launch_bounds__(THREADS)
    multiply(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, float *c, int n, int k) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  extern __shared__ char memory[];
  __shared__ uint64_t full[STAGES], empty[STAGES];
  Stage *stages = (Stage *)(memory + -__cvta_generic_to_shared(memory) % SWIZZLE_BYTES);
  if (threadIdx.x == 0) {
    for (int s = 0; s < STAGES; s++) {
      ptx::mbarrier_init(&full[s], 1);
      ptx::mbarrier_init(&empty[s], CONSUMERS / 32);
    }
    ptx::fence_proxy_async(ptx::space_shared);
  }
  __syncthreads();
  if (threadIdx.x < CONSUMERS)
    consume(stages, full, empty, k / DEPTH, c, n);
  else if (threadIdx.x == CONSUMERS)
    produce(&a, &b, stages, full, empty, k / DEPTH);
#endif
}

// Small integers, so that all sums are exact.
__host__ __device__ int element(unsigned seed, unsigned i) { return (int)(mix(mix(seed) + i) % 7) - 3; }

__global__ void fill(half *matrix, unsigned seed) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  matrix[i] = __int2half_rn(element(seed, i));
}

struct Operand {
  half *memory;
  CUtensorMap map;

  Operand(int rows, int k, unsigned seed) : memory(allocate<half>((size_t)rows * k)) {
    fill<<<rows *(k / DEPTH) / 4, 4 * DEPTH>>>(memory, seed);
    cuuint64_t extent[] = {(cuuint64_t)k, (cuuint64_t)rows}, pitch[] = {k * sizeof(half)};
    cuuint32_t box[] = {DEPTH, SIDE}, step[] = {1, 1};
    require(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, memory, extent, pitch, box, step,
                                   CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                                   CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS,
            "no tensor map");
  }
  ~Operand() { CHECK(cudaFree(memory)); }
};

int main(int argc, char **argv) {
  constexpr int SHARED_BYTES = STAGES * sizeof(Stage) + SWIZZLE_BYTES;
  const int shapes[][3] = {{2048, 2048, 2048}, {4096, 1024, 1024}, {1024, 4096, 512}, {512, 512, 8192}, {2048, 2048, 2048}};
  int scale = scale_of(argc, argv), products = 0;
  CHECK(cudaFuncSetAttribute(multiply, cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED_BYTES));
  for (auto [rows, n, k] : shapes) {
    unsigned m = rows * scale, seed = 2 * products++;
    Operand a(m, k, seed), b(n, k, seed + 1);
    float *c = allocate<float>((size_t)m * n);
    multiply<<<dim3(n / SIDE, m / SIDE), THREADS, SHARED_BYTES>>>(a.map, b.map, c, n, k);
    std::vector<float> found = download(c, (size_t)m * n);
    for (int sample = 0; sample < 256; sample++) {
      int row = mix(sample) % m, column = mix(~sample) % n, sum = 0;
      for (int i = 0; i < k; i++) sum += element(seed, row * k + i) * element(seed + 1, column * k + i);
      require(found[(size_t)row * n + column] == sum, "an element of the product");
    }
    CHECK(cudaFree(c));
  }
  printf("%d products\n", products);
}
