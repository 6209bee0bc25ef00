// A name begins with the spaces in which the kernel may drop redundant accesses.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#define KERNEL(name)                                                                               \
    extern "C" __global__ void name(const unsigned *keys, int *table, int *other, int *out, int n)
#define ME (blockIdx.x * blockDim.x + threadIdx.x)
#define KEY(round) keys[(round)*n + ME]

KERNEL(global_gather) {
    out[ME] = table[KEY(0)];
}
KERNEL(global_guarded) {
    out[ME] = KEY(0) < n ? table[KEY(0)] : 0;
}
KERNEL(global_count) {
    atomicAdd(&table[KEY(0)], 1);
}
KERNEL(global_beside_counter) {
    out[atomicAdd(other, 1)] = table[KEY(0)];
}
KERNEL(global_fields) {
    out[ME] = table[4 * (size_t)KEY(0)] * table[4 * (size_t)KEY(0) + 2];
}

KERNEL(global_search) {
    unsigned key = KEY(0), low = 0, high = n;
    while (high - low > 1)
        (table[(low + high) / 2] > key ? high : low) = (low + high) / 2;
    out[ME] = low;
}

KERNEL(global_merge) {
    for (unsigned i = KEY(0), j = KEY(1); i < n && j < n;) {
        if (table[i] == other[j])
            out[ME] += n / (i++ + j++);
        else if (table[i] < other[j])
            i += n / i;
        else
            j += n / j;
    }
}

KERNEL(none_chosen_in_loop) {
    int sum = 0;
    for (int at = ME; at < n; at += 1000)
        if (keys[at] > 7)
            sum += table[at];
    out[ME] = sum;
}

KERNEL(global_unrolled) {
    int sum = 0;
    for (int round = 0; round < 4; round++)
        sum += table[KEY(round)];
    out[ME] = sum;
}

KERNEL(global_two_tables) {
    int sum = 0;
    for (int round = 0; round < 4; round++)
        sum += (round & 1 ? table : other)[KEY(round)];
    out[ME] = sum;
}

KERNEL(global_digits) {
    unsigned key = KEY(0);
#pragma unroll 1
    for (int shift = 0; shift < n; shift += 8)
        atomicAdd(&table[key >> shift & 255], 1);
}

KERNEL(none_regular) {
    out[ME] = table[3 * ME];
}
KERNEL(none_same_in_all_blocks) {
    out[ME] = table[keys[threadIdx.x]];
}
KERNEL(none_scatter) {
    table[KEY(0)] = ME;
}
KERNEL(none_in_place) {
    table[ME] = table[KEY(0)];
}
KERNEL(none_volatile) {
    out[ME] = ((volatile int *)table)[KEY(0)];
}
KERNEL(none_exchange) {
    atomicExch(&table[KEY(0)], 1);
}
KERNEL(none_with_result) {
    out[ME] = atomicAdd(&table[KEY(0)], 1);
}
KERNEL(none_feeds_swap) {
    atomicCAS(&other[KEY(0)], table[KEY(0)], 1);
}

KERNEL(none_row) {
    int sum = 0;
    for (unsigned at = KEY(0), end = KEY(1); at < end; at++)
        sum += table[at];
    out[ME] = sum;
}

KERNEL(none_count_then_read) {
    atomicAdd(&table[KEY(0)], 1);
    out[ME] = table[ME];
}

KERNEL(none_fence) {
    out[ME] = table[KEY(0)];
    __threadfence();
    atomicAdd(other, 1);
}

KERNEL(none_cluster) {
    out[ME] = table[KEY(0)];
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;");
}

// The two blocks that log a word may be of one cluster.
KERNEL(none_cluster_scope) {
    asm volatile(
        "red.cluster.global.add.u32 [%0], 1;" ::"l"(__cvta_generic_to_global(&table[KEY(0)])));
}

KERNEL(none_beside_cluster_scope) {
    atomicAdd(&table[KEY(0)], 1);
    asm volatile("red.cluster.add.u32 [%0], 1;" ::"l"(other));
}

KERNEL(none_dependent_launch) {
    asm volatile("griddepcontrol.wait;");
    out[ME] = table[KEY(0)];
}

KERNEL(none_heap) {
    free((void *)(size_t)table[KEY(0)]);
}

__noinline__ __device__ void publish(int *flag) {
    *flag = 1;
}
KERNEL(none_callee) {
    publish(&out[table[KEY(0)]]);
}

// `first` and `second` stand where its barriers belong.
#define HISTOGRAM(first, beside, second)                                                           \
    __shared__ __align__(16) int bins[258];                                                        \
    [[maybe_unused]] int *extra = bins + 256;                                                      \
    bins[threadIdx.x] = 0;                                                                         \
    first;                                                                                         \
    atomicAdd(&bins[KEY(0)], 1);                                                                   \
    beside;                                                                                        \
    second;                                                                                        \
    out[ME] = bins[threadIdx.x]
#define SYNC __syncthreads()

KERNEL(shared_histogram) {
    HISTOGRAM(SYNC, , SYNC);
}

KERNEL(shared_beside_atomic) {
    HISTOGRAM(SYNC, atomicMax(extra, n), SYNC);
}

KERNEL(shared_with_fence) {
    HISTOGRAM(SYNC, __threadfence(), SYNC);
}

KERNEL(none_without_first) {
    HISTOGRAM(, , SYNC);
}

KERNEL(none_without_second) {
    HISTOGRAM(SYNC, , );
}

KERNEL(none_conditional_barrier) {
    HISTOGRAM(SYNC, , if (n > 7) SYNC);
}

KERNEL(none_partial_barrier) {
    HISTOGRAM(SYNC, , asm volatile("bar.sync 1, 64;" ::: "memory"));
}

KERNEL(none_beside_store) {
    HISTOGRAM(SYNC, extra[0] = n, SYNC);
}

KERNEL(none_beside_wider) {
    HISTOGRAM(SYNC, atomicAdd((unsigned long long *)extra, n), SYNC);
}

KERNEL(none_beside_generic) {
    HISTOGRAM(SYNC, asm volatile("st.u32 [%0], 0;" ::"l"(other)), SYNC);
}

KERNEL(none_copy_pending) {
    HISTOGRAM(__pipeline_memcpy_async(extra, table, 4); SYNC, , SYNC);
}

KERNEL(none_peer) {
    HISTOGRAM(*cooperative_groups::this_cluster().map_shared_rank(extra, 1) = 0; SYNC, , SYNC);
}

KERNEL(shared_tiles) {
    for (int tile = 0; tile < n; tile++) {
        HISTOGRAM(SYNC, , SYNC);
    }
}

// No path leads from the store to the atomic without a barrier, but their threads meet.
KERNEL(none_other_branch) {
    __shared__ int bins[256];
    if (threadIdx.x < 32) {
        asm volatile("barrier.sync 0; // first" ::: "memory");
        bins[threadIdx.x] = 0;
    } else {
        asm volatile("barrier.sync 0; // second" ::: "memory");
        atomicAdd(&bins[KEY(0)], 1);
    }
    SYNC;
    out[ME] = bins[threadIdx.x];
}
