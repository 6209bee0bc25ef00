// What only machine code has. The comments are as in tests/ptx/dependences.cu, and dependences.sh
// has the variants.
#include <cstdint>

#define KERNEL extern "C" __global__ void
#define T threadIdx.x

// Spills

static __device__ __forceinline__ void crowd(float *out, const float *in, int index) {
    float values[40];
#pragma unroll
    for (int i = 0; i < 40; i++)
        values[i] = ((const volatile float *)in)[i];
#pragma unroll
    for (int i = 0; i < 40; i++)
        ((volatile float *)out)[index + i] = values[39 - i] * values[(i + 7) % 40];
}

// repeats 0w 8
KERNEL __maxnreg__(24) spills_data(float *out, const float *in) {
    int index;
    asm volatile("mov.u32 %0, %%laneid;" : "=r"(index));
    crowd(out, in, index);
    crowd(out, in, index * index);
}

// repeats 0w 8 16d
KERNEL __maxnreg__(24) spills_index(float *out, const float *in, const int *indices) {
    int index = indices[T];
    crowd(out, in, 0);
    out[index] = 0;
}

// More conditions than there are predicates.
// repeats 0w 8 16=ffffffffffffffff
KERNEL packs_predicates(float *out, const float *in, long count) {
    float values[16];
#pragma unroll
    for (int i = 0; i < 16; i++)
        values[i] = T + 32 * i < count ? in[T + 32 * i] : 0;
#pragma unroll
    for (int i = 0; i < 16; i++)
        if (T + 32 * i < count)
            out[T + 32 * i] = values[i] > values[15 - i] ? 1 : values[i];
}

// Jumps through a table

static __device__ __forceinline__ float load_as(const void *in, int type) {
    switch (type) {
    case 0:
        return ((const int8_t *)in)[T];
    case 1:
        return ((const uint8_t *)in)[T];
    case 2:
        return ((const int16_t *)in)[T];
    case 3:
        return ((const uint16_t *)in)[T];
    case 4:
        return ((const int32_t *)in)[T];
    case 5:
        return ((const uint32_t *)in)[T];
    case 6:
        return ((const int64_t *)in)[T];
    case 7:
        return ((const double *)in)[T];
    default:
        return 0;
    }
}

// repeats 0w 8 16=ffffffff
KERNEL type_as_argument(float *out, const void *in, int type) {
    out[T] = load_as(in, type);
}

// repeats 0w 8 16d
KERNEL type_in_memory(float *out, const void *in, const int *types) {
    out[T] = load_as(in, types[T]);
}

// Variants

// varies 0w 8 16w
KERNEL may_split(float *out, const float *in, int *counter, long splits) {
    float sum = in[T];
    if (splits > 1 && atomicAdd(counter, 1) != splits - 1)
        return;
    out[T] = sum;
}

struct layout {
    long dimensions, strides[3];
};

// repeats 0w 8=ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff
KERNEL strided(float *out, layout shape) {
    long offset = 0;
#pragma unroll
    for (int i = 0; i < 3 && i != shape.dimensions; i++)
        offset += (T >> i & 1) * shape.strides[i];
    out[offset] = 0;
}

struct tensor_list {
    uint8_t tensor_of_block[8];
    float *tensors[3];
    double factors[3];
};

// repeats *w 0=(ff){56}
KERNEL each_tensor(const __grid_constant__ tensor_list list) {
    int tensor = list.tensor_of_block[blockIdx.x];
    list.tensors[tensor][T] *= list.factors[tensor];
}

// varies 8 *w
KERNEL may_be_batched(float *single, float **batch, long is_batched) {
    (is_batched ? batch[blockIdx.x] : single)[T] = 0;
}

// repeats *w 0=ffffffffffffffffffffffffffffffffffffffffffffffff
KERNEL either_output(float *first, float *second, long is_second) {
    (is_second ? second : first)[T] = 0;
}

// repeats *w 0=ffffffffffffffffffffffffffffffff
KERNEL by_increment(long increment, char *out) {
    out[increment + T] = 0;
}

// A library's dense routines, which are known by their names

static __device__ __forceinline__ void by_tiles(float *out, const float *in, int *counter,
                                                int first) {
    __shared__ int tiles[2];
    __shared__ float staged[32];
    if (T < 2)
        tiles[T] = atomicAdd(counter, 1) + first;
    staged[T] = in[T];
    __syncthreads();
    out[tiles[T % 2] * 32 + T] = staged[31 - T];
}

// varies 0w 8 16w
KERNEL own_product(float *out, const float *in, int *counter, int first) {
    by_tiles(out, in, counter, first);
}

// repeats 0w 8 16w 24=ffffffff
KERNEL nvjet_product(float *out, const float *in, int *counter, int first) {
    by_tiles(out, in, counter, first);
}

// repeats 0w 8d 16w 24=ffffffff
KERNEL nvjet_grouped_product(float *out, const float *in, int *counter, int first) {
    by_tiles(out, in, counter, first);
}

// repeats 0w 8d 16w 24=ffffffff
KERNEL ampere_gemm_grouped(float *out, const float *in, int *counter, int first) {
    by_tiles(out, in, counter, first);
}

// repeats 0w 8 16d
KERNEL nvjet_with_factor_in_memory(float *out, const float *in, const float *factor) {
    out[T] = *factor ? *factor * in[T] : 0;
}

// A scheduler hands on its tile in a scalar, and a length may take that way too.
struct stages {
    int tile, length;
    int staged[32];
};

static __device__ __forceinline__ stages &schedule(const int *in, int *counter) {
    __shared__ stages shared;
    if (T == 0)
        shared.tile = atomicAdd(counter, 1);
    if (T == 32)
        shared.length = in[32];
    shared.staged[T] = in[T];
    __syncthreads();
    return shared;
}

// repeats 0w 8 16w
KERNEL cudnn_generated_dense(int *out, const int *in, int *counter) {
    stages &shared = schedule(in, counter);
    out[shared.tile * 32 + T] = shared.staged[31 - T];
}

// repeats 0w 8d 16w
KERNEL cudnn_generated_with_length(int *out, const int *in, int *counter) {
    stages &shared = schedule(in, counter);
    out[shared.length + T] = shared.staged[31 - T];
}

// repeats 0w 8d 16w
KERNEL cudnn_generated_with_pages(int *out, const int *in, int *counter) {
    out[schedule(in, counter).staged[31 - T]] = 0;
}

// repeats 0w 8d 16w
KERNEL cudnn_generated_with_first_page(int *out, const int *in, int *counter) {
    out[schedule(in, counter).staged[0] + T] = 0;
}

// Such a load has a scope in machine code, as if it polled.
// repeats 0w 8d
KERNEL cudnn_generated_with_uncached_length(int *out, const int *length) {
    out[__ldcg(length) + T] = 0;
}

// The argument reaches a staged value first, and then the scalar.
// repeats 0w 8 16=ffffffff
KERNEL nvjet_with_first_tile(int *out, const int *in, int first) {
    __shared__ stages shared;
    shared.staged[T] = in[T] + first;
    __syncthreads();
    if (T == 0)
        shared.tile = in[32] + first;
    __syncthreads();
    out[shared.tile * 32 + T] = shared.staged[31 - T];
}

struct taps {
    char *out, *unused;
    uint32_t offsets[4];
};

// repeats 0w 8=ffffffffffffffffffffffffffffffffffffffffffffffff
KERNEL sm90_xmma_fprop_taps(const __grid_constant__ taps taps) {
#pragma unroll 1
    for (uint32_t i = 0; i < blockDim.y; i++)
        taps.out[taps.offsets[i]] = 0;
}

// The block that comes last adds up the exponents of all. This is the mangled name of one of
// PyTorch's.
// repeats 0w 8 16w 24w
KERNEL _ZN2at6native13reduce_kernelI(float *out, const float *in, volatile float *parts,
                                     int *done) {
    __shared__ float exponents[32];
    __shared__ bool is_last;
    int exponent = 0;
    for (float rest = in[T]; rest > 1; rest /= 2)
        exponent++;
    exponents[T] = exponent;
    __syncthreads();
    parts[blockIdx.x] = exponents[31 - T];
    __threadfence();
    __syncthreads();
    if (T == 0)
        is_last = atomicAdd(done + blockIdx.y, 1) == gridDim.x - 1;
    __syncthreads();
    if (is_last)
        out[T] = parts[T];
}
