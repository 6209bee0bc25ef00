// Each kernel follows a comment with its dependence, as tests/support/dependences.h writes it.
#include <cassert>
#include <cstdint>
#include <cstdio>
#include <mma.h>

#define KERNEL extern "C" __global__ void
#define T threadIdx.x

__device__ int variable;
__managed__ int managed;
__constant__ int constants[32];

struct padded {
    bool flag;
    short scale;
    int *out;
    int count;
};

struct table {
    int offsets[2];
};

struct alignas(64) tensor_map {
    uint64_t words[16];
};

static __device__ unsigned shared_address(const void *pointer) {
    return __cvta_generic_to_shared(pointer);
}

// Data

// repeats 0w 8 20=ffffffff
KERNEL scaled(float *out, const float *in, float scale, int count) {
    for (int i = T; i < count; i += blockDim.x)
        out[i] = sinf(in[i]) * scale / expf(in[i + 1]);
}

// repeats 0w 8
KERNEL double_precision(double *out, const double *in) {
    out[T] = cos(in[T]) / pow(in[T], in[0]) + fmod(in[1], in[T]);
}

// repeats 0w 8 16d
KERNEL gathered(int *out, const int *in, const int *indices) {
    out[T] = in[indices[T]];
}

// repeats 0w 8d
KERNEL guarded(int *out, const int *in) {
    if (in[T])
        out[T] = 1;
}

// repeats 0w 8
KERNEL after_loop(int *out, const unsigned *in) {
    int rounds = 0;
    for (unsigned value = in[T]; value > 1; rounds++)
        value = value % 2 ? 3 * value + 1 : value / 2;
    out[T] = rounds;
}

// repeats 0w 8d
KERNEL by_rounds(int *out, const unsigned *in) {
    int rounds = 0;
    for (unsigned value = in[T]; value > 1; rounds++)
        value = value % 2 ? 3 * value + 1 : value / 2;
    out[rounds] = 1;
}

// repeats 0d
KERNEL barrier_by_data(const int *in) {
    if (*in)
        __syncthreads();
}

// repeats 0d
KERNEL mask_by_data(const int *in) {
    __syncwarp(*in);
}

// repeats 0d
KERNEL asserts(const int *in) {
    assert(*in);
}

// repeats 0
KERNEL prints(const int *in) {
    if (*in)
        printf("%d\n", T);
}

// repeats 0w 8
KERNEL constant_by_data(int *out, const int *in) {
    out[T] = constants[in[T]];
}

// What may differ with the same inputs

// varies 0w
KERNEL in_place(int *data) {
    data[data[T]] = 1;
}

// varies 0w 8w
KERNEL ticket(int *out, int *counter) {
    out[atomicAdd(counter, 1)] = 1;
}

// repeats 0w 8w
KERNEL stored_ticket(int *out, int *counter) {
    out[T] = atomicAdd(counter, 1);
}

// varies 0w 8
KERNEL polled(int *out, volatile int *flag) {
    out[*flag] = 1;
}

// varies 0w
KERNEL by_clock(int *out) {
    out[clock() % 8] = 1;
}

// varies 0w
KERNEL by_multiprocessor(int *out) {
    unsigned id;
    asm("mov.u32 %0, %%smid;" : "=r"(id));
    out[id] = 1;
}

// varies 0w
KERNEL by_active_lanes(int *out) {
    out[__popc(__activemask())] = 1;
}

// varies 0w
KERNEL by_texel(int *out, cudaTextureObject_t texture) {
    out[tex1Dfetch<int>(texture, T)] = 1;
}

// varies 0w
KERNEL allocates(void **out) {
    out[T] = malloc(8);
}

// Variables

// repeats 0w vd
KERNEL by_constant(int *out) {
    out[constants[T]] = 1;
}

// repeats 0w vd
KERNEL by_variable(int *out) {
    out[variable] = 1;
}

// repeats 0 vw
KERNEL sets_variable(const int *in) {
    variable = *in;
}

// varies 0w vw
KERNEL by_changed_variable(int *out) {
    out[variable++] = 1;
}

// varies 0w
KERNEL by_managed(int *out) {
    out[managed] = 1;
}

// Between threads

// repeats 0w 8
KERNEL data_through_shared(int *out, const int *in) {
    __shared__ int tile[32];
    tile[T] = in[T];
    __syncthreads();
    out[T] = tile[31 - T];
}

// repeats 0w 8d
KERNEL index_through_shared(int *out, const int *in) {
    __shared__ int tile[32];
    tile[T] = in[T];
    __syncthreads();
    out[tile[31 - T]] = 1;
}

// varies 0w
KERNEL shared_ticket(int *out) {
    __shared__ int count;
    count = 0;
    __syncthreads();
    atomicAdd(&count, T);
    __syncthreads();
    out[count] = 1;
}

// repeats 0w 8d
KERNEL index_through_local(int *out, const int *in) {
    int values[16];
    for (int i = 0; i < 16; i++)
        values[i] = in[i];
    out[values[T % 16]] = 1;
}

// repeats 0w 8
KERNEL broadcast_warp(int *out, const int *in) {
    int warp = __shfl_sync(~0u, T / 32, 0);
    out[warp] = __shfl_sync(~0u, in[T], 1);
}

// The lanes of the two branches meet.
// repeats 0w 8d
KERNEL shuffles_that_meet(int *out, const int *in) {
    int value;
    if (T < 16) {
        asm volatile("shfl.sync.idx.b32 %0, %1, 20, 31, -1;" : "=r"(value) : "r"(T));
        out[value] = 1;
    } else {
        asm volatile("shfl.sync.idx.b32 %0, %1, 0, 31, -1;" : "=r"(value) : "r"(in[T]));
    }
}

static __device__ __noinline__ int value_of_lane(int value, int lane) {
    return __shfl_sync(~0u, value, lane);
}

// repeats 0w 8d
KERNEL calls_that_meet(int *out, const int *in) {
    if (T < 16)
        out[value_of_lane(T, 20)] = 1;
    else
        out[T] = value_of_lane(in[T], 0);
}

// repeats 0w 8d
KERNEL by_vote(int *out, const int *in) {
    out[__ballot_sync(~0u, in[T])] = 1;
}

// repeats 0w 8d
KERNEL by_barrier_count(int *out, const int *in) {
    out[__syncthreads_count(in[T])] = 1;
}

// Arguments and pointers

// repeats 8w 0=ff 16=ffffffff
KERNEL with_padding(padded arguments) {
    if (arguments.flag && T < arguments.count)
        arguments.out[T] = arguments.scale;
}

// repeats 0w 12=ffffffffffffffff
KERNEL indexed_argument(int *out, int before, const __grid_constant__ table offsets, int after) {
    out[offsets.offsets[T]] = before + after;
}

// repeats 0w 8=f0
KERNEL some_bits(int *out, unsigned number) {
    out[number >> 4 & 15] = number;
}

// repeats 0w 8=ffffffffffffffff
KERNEL byte_offset(char *out, size_t offset) {
    out[offset + T] = 1;
}

// repeats 0w 8
KERNEL optional(int *out, const int *bias) {
    out[T] = bias ? bias[T] : 0;
}

// repeats 0w 8=ffffffffffffffff
KERNEL only_tested(int *out, const int *flag) {
    if (flag)
        out[T] = 1;
}

// repeats 0w 0=7f
KERNEL aligned_down(char *out) {
    *(char *)((uintptr_t)(out + T) & ~127) = 1;
}

// repeats 0w 8=ffffffff
KERNEL up_to_end(char *out, int count) {
#pragma unroll 1
    for (char *at = out; at != out + count; at++)
        *(volatile char *)at = 1;
}

// repeats 0w 8 0=ffffffffffffffffffffffffffffffff
KERNEL unless_same(int *out, const int *in) {
    if (out != in)
        out[T] = in[T];
}

// repeats *w 0=ffffffffffffffffffffffffffffffff
KERNEL either_buffer(int *first, int *second) {
    (blockIdx.x % 2 ? first : second)[T] = 1;
}

// repeats 0w 8d
KERNEL through_table(int *out, const int **rows) {
    out[T] = rows[blockIdx.x][T];
}

// It may write its table.
// varies 0 *w
KERNEL writes_through_table(int **rows) {
    rows[blockIdx.x][T] = 1;
}

// Offsets that are not to be taken for pointers

struct alignas(16) span {
    char *start;
    long size;
};

// repeats *w 0=ffffffffffffffff
KERNEL into_aligned_shared(size_t offset) {
    extern __shared__ char bytes[];
    ((char *)(((uintptr_t)bytes + 47) / 48 * 48))[offset + T] = 1;
}

// varies 0w 8 *w
KERNEL index_through_shuffled(int *out, const char *in, size_t offset) {
    __shared__ char tile[512];
    ((char *)__shfl_sync(~0u, (uintptr_t)(tile + T), 0))[offset + T] = in[T];
    __syncthreads();
    out[tile[T]] = 1;
}

// repeats *w 0=ffffffffffffffffffffffffffffffff
KERNEL into_stored_shared(size_t offset, size_t alignment) {
    __shared__ char tile[512];
    __shared__ uintptr_t starts[32];
    starts[T] = (uintptr_t)(tile + T);
    __syncthreads();
    ((char *)(starts[31 - T] & -alignment))[offset] = 1;
}

// varies 0 *w
KERNEL into_span(const span *spans, size_t offset) {
    span own = spans[blockIdx.x];
    if (T < own.size)
        own.start[offset + T] = 1;
}

// varies 0 *w
KERNEL into_shuffled_row(char **rows, size_t offset) {
    ((char *)__shfl_sync(~0u, (uintptr_t)rows[T], 0))[offset + T] = 1;
}

// varies 0w
KERNEL into_managed(int *out, size_t offset) {
    out[((const char *)&managed)[offset]] = 1;
}

// Calls

static __device__ __noinline__ int doubled(int value) {
    return 2 * value;
}

static __device__ __noinline__ void fill(padded arguments) {
    arguments.out[arguments.count] = arguments.scale;
}

__device__ __noinline__ int first_of(const int *values) {
    return values[T];
}

// repeats 0w 8
KERNEL two_calls(int *out, const int *in) {
    out[doubled(T)] = doubled(in[T]);
}

// repeats 0w 8d
KERNEL by_result(int *out, const int *in) {
    out[doubled(in[T])] = 1;
}

// repeats 0w 8
KERNEL passed_struct(int *out, const short *in) {
    fill({true, in[T], out, (int)T});
}

// repeats 0w 8=ffffffffffffffffffffffffffffffff
KERNEL one_site_for_two(int *out, const int *first, const int *second) {
    out[T] = first_of(first) + first_of(second);
}

// repeats 0w 8=ffffffffffffffff
KERNEL one_site_for_constants(int *out, const int *in) {
    out[T] = first_of(in) + first_of(constants);
}

// repeats 0w 8=ffffffffffffffff
KERNEL one_site_for_arguments(int *out, const int *in, const __grid_constant__ table offsets) {
    out[T] = first_of(in) + first_of(offsets.offsets);
}

// Asynchronous copies and matrices

// repeats 0 8d
KERNEL copied_size(const int4 *in, const int *sizes) {
    __shared__ int4 tile[32];
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(tile + T)),
                 "l"(in + T), "r"(sizes[T]));
}

// repeats 0w 8d
KERNEL copied_index(int *out, const int *in) {
    __shared__ int tile[32];
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;\n"
                 "cp.async.wait_all;" ::"r"(shared_address(tile + T)),
                 "l"(in + T)
                 : "memory");
    out[tile[T]] = 1;
}

// repeats 0w 8=ffffffff
KERNEL bulk_store(int *out, int bytes) {
    __shared__ alignas(16) int tile[32];
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(out),
                 "r"(shared_address(tile)), "r"(bytes));
}

// repeats 0d
KERNEL awaits_parity(const int *parity) {
    __shared__ uint64_t barrier;
    asm volatile("{\n.reg .pred p;\nagain:\nmbarrier.try_wait.parity.shared.b64 p, [%0], %1;\n"
                 "@!p bra again;\n}" ::"r"(shared_address(&barrier)),
                 "r"(*parity));
}

static __device__ void store_tensor(const tensor_map *map, int row) {
    __shared__ alignas(128) int tile[32];
    asm volatile(
        "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {%1}], [%2];" ::"l"(map),
        "r"(row), "r"(shared_address(tile)));
}

// On sm_90, the arguments start 16 bytes after a multiple of 64.
// repeats *w 0=ffffffff 48=(ff){128}
KERNEL map_as_argument(int row, const __grid_constant__ tensor_map map) {
    store_tensor(&map, row);
}

// varies *w
KERNEL map_in_memory(const tensor_map *map) {
    store_tensor(map, 0);
}

// repeats 0w 8 16=ffffffff
KERNEL matrix_stride(float *out, const float *in, unsigned stride) {
    using namespace nvcuda::wmma;
    fragment<accumulator, 16, 16, 16, float> tile;
    load_matrix_sync(tile, in, stride, mem_row_major);
    store_matrix_sync(out, tile, 16, mem_row_major);
}
