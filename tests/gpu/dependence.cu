// dependence SEED: launches each kernel in several rounds, each with other data, other buffers and
// another number. SEED changes the data and the buffers too. For each launch it prints where its
// three buffers start and end.
//
// The events of a kernel named same_* are the same in each round, up to the move of its buffers.
// Those of one named other_* are not, each for another reason.
#include "check.cuh"

#include <cstdint>
#include <vector>

constexpr int BLOCKS = 2, THREADS = 128, COUNT = BLOCKS * THREADS, LENGTH = 4096, ROUNDS = 4;

// The buffers hold numbers below 1024. `table` is a permutation that is written only once.
#define KERNEL(name)                                                                               \
    extern "C" __global__ void name(const int *in, int *out, const int *table, unsigned number)

__constant__ int constant_shift;
__device__ int variable_shift;

__device__ int own() {
    return blockIdx.x * THREADS + threadIdx.x;
}

// Stores to one of the thread's own eight places.
__device__ void store_by(int *out, unsigned choice) {
    out[own() + choice % 8 * COUNT] = 1;
}

__device__ __noinline__ int third_of(int value) {
    return value / 3;
}

KERNEL(same_scaled) {
    out[own()] = in[own()] * number;
}

KERNEL(same_selected) {
    int value = in[own()];
    out[own()] = value > 500 ? value : max(value, (int)number);
}

KERNEL(same_after_branch) {
    unsigned value = in[own()];
    while (value > 1)
        value = value % 2 ? value - 1 : value / 2;
    out[own()] = value;
}

KERNEL(same_strided) {
    int sum = 0;
    for (int i = own(); i < LENGTH; i += gridDim.x * blockDim.x)
        sum += in[i];
    out[own()] = sum;
}

KERNEL(same_through_shared) {
    __shared__ int tile[THREADS];
    tile[threadIdx.x] = in[own()];
    __syncthreads();
    out[own()] = tile[THREADS - 1 - threadIdx.x];
}

KERNEL(same_shuffled) {
    int sum = in[own()];
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_xor_sync(~0u, sum, distance);
    if (threadIdx.x % 32 == 0)
        out[own() / 32] = sum;
}

KERNEL(same_vectors) {
    ((int4 *)out)[own()] = ((const int4 *)in)[COUNT - own()];
}

KERNEL(same_added) {
    atomicAdd(&out[own() % 8], in[own()]);
}

KERNEL(same_gathered) {
    out[own()] = in[table[own()]];
}

KERNEL(other_guard) {
    if (in[own()] > 500)
        out[own()] = 1;
}

KERNEL(other_float_guard) {
    if (sqrtf(in[own()]) > 22.f)
        out[own()] = 1;
}

KERNEL(other_index) {
    store_by(out, in[own()]);
}

KERNEL(other_index_after_table) {
    store_by(out, in[table[own()]]);
}

KERNEL(other_loop_bound) {
    for (int i = in [own()] % 8; i > 0; i--)
        store_by(out, i);
}

// No data flows into the count: only branches depend on it.
KERNEL(other_count_of_rounds) {
    int rounds = 0;
    for (unsigned value = in [own()]; value > 1; rounds++)
        value = value % 2 ? 3 * value + 1 : value / 2;
    store_by(out, rounds);
}

// The data reaches the address only in the loop's third round.
KERNEL(other_carried) {
    int last = 0, before = 0;
#pragma unroll 1
    for (int i = 0; i <= gridDim.x; i++) {
        store_by(out, before);
        before = last;
        last = in[own() + i];
    }
}

KERNEL(other_chosen_buffer) {
    const int *source = in[own()] % 2 ? in : table;
    out[own()] = source[own() + 1];
}

KERNEL(other_through_shared) {
    __shared__ int tile[THREADS];
    tile[threadIdx.x] = in[own()];
    __syncthreads();
    store_by(out, tile[THREADS - 1 - threadIdx.x]);
}

KERNEL(other_shared_address) {
    __shared__ int tile[THREADS];
    tile[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[own()] = tile[in[own()] % THREADS];
}

KERNEL(other_through_local) {
    int values[16];
    for (int i = 0; i < 16; i++)
        values[i] = in[own() + i];
    store_by(out, values[threadIdx.x % 16]);
}

KERNEL(other_through_global) {
    out[8 * COUNT + own()] = in[own()];
    __syncthreads();
    store_by(out, out[8 * COUNT + (own() ^ 32)]);
}

KERNEL(other_through_call) {
    store_by(out, third_of(in[own()]));
}

KERNEL(other_shuffled) {
    store_by(out, __shfl_xor_sync(~0u, in[own()], 1));
}

KERNEL(other_shuffle_source) {
    store_by(out, __shfl_sync(~0u, threadIdx.x, in[own()] % 32));
}

KERNEL(other_vote) {
    store_by(out, __ballot_sync(~0u, in[own()] > 500));
}

KERNEL(other_barrier_count) {
    store_by(out, __syncthreads_count(in[own()] > 500));
}

KERNEL(other_atomic_result) {
    store_by(out, atomicAdd(&out[9 * COUNT + own()], 1));
}

KERNEL(other_barriers) {
    out[own()] = 1;
    if (in[0] % 2)
        __syncthreads();
    out[COUNT + own()] = 2;
}

KERNEL(other_number) {
    store_by(out, number);
}

KERNEL(other_high_bits_of_number) {
    store_by(out, number >> 29);
}

KERNEL(other_alignment) {
    store_by(out, (uintptr_t)in % 64 == 0);
}

KERNEL(other_distance) {
    store_by(out, (out - in) / 4);
}

KERNEL(other_constant) {
    store_by(out, constant_shift);
}

KERNEL(other_variable) {
    store_by(out, variable_shift);
}

static void (*const kernels[])(const int *, int *, const int *, unsigned) = {
    same_scaled,
    same_selected,
    same_after_branch,
    same_strided,
    same_through_shared,
    same_shuffled,
    same_vectors,
    same_added,
    same_gathered,
    other_guard,
    other_float_guard,
    other_index,
    other_index_after_table,
    other_loop_bound,
    other_count_of_rounds,
    other_carried,
    other_chosen_buffer,
    other_through_shared,
    other_shared_address,
    other_through_local,
    other_through_global,
    other_through_call,
    other_shuffled,
    other_shuffle_source,
    other_vote,
    other_barrier_count,
    other_atomic_result,
    other_barriers,
    other_number,
    other_high_bits_of_number,
    other_alignment,
    other_distance,
    other_constant,
    other_variable,
};

// The buffer starts `skipped` numbers into an allocation of its own.
static int *upload(const std::vector<int> &values, int skipped) {
    int *memory;
    CHECK(cudaMalloc(&memory, (skipped + LENGTH) * sizeof *memory));
    CHECK(cudaMemcpy(memory + skipped, values.data(), sizeof(int[LENGTH]), cudaMemcpyHostToDevice));
    return memory + skipped;
}

static std::vector<int> random_numbers(int first) {
    std::vector<int> values(LENGTH);
    for (int &value : values)
        value = rand() % 1024;
    values[0] = first;
    return values;
}

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;
    int seed = atoi(argv[1]);
    srand(seed);
    std::vector<int> permutation(LENGTH);
    for (int i = 0; i < LENGTH; i++)
        permutation[i] = 77 * i % LENGTH;
    int *table = upload(permutation, 4 * seed);
    for (int round = 0; round < ROUNDS; round++) {
        int shift = round + seed;
        int *in = upload(random_numbers(shift), 4 * shift);
        int *out = upload(random_numbers(shift), 8 * shift);
        CHECK(cudaMemcpyToSymbol(constant_shift, &shift, sizeof shift));
        CHECK(cudaMemcpyToSymbol(variable_shift, &shift, sizeof shift));
        for (auto kernel : kernels) {
            kernel<<<BLOCKS, THREADS>>>(in, out, table, round * 0x20000001u);
            CHECK(cudaGetLastError());
            for (int *buffer : {in, out, table})
                printf("%p-%p ", (void *)buffer, (void *)(buffer + LENGTH));
            putchar('\n');
        }
        CHECK(cudaDeviceSynchronize());
    }
}
