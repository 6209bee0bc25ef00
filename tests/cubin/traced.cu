// Values that the binary engine must trace back through registers. Compiled, never run.
#include <cuda.h>

#define KERNEL extern "C" __global__ void

KERNEL copies(int at, const __grid_constant__ CUtensorMap first,
              const __grid_constant__ CUtensorMap second, const CUtensorMap *elsewhere) {
    asm volatile(
        "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {%1}], [%1];"
        "cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.bulk_group [%2, {%1}], [%1];"
        "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"
        "    [%1], [%3, {%1}], [%1];"
        "cp.async.bulk.prefetch.tensor.1d.L2.global [%2, {%1}];" ::"l"(at ? &first : &second),
        "r"(at), "l"(&second), "l"(elsewhere));
}

struct phases {
    CUtensorMap maps[4];
};

// The loads at a computed place keep the slots on the stack.
KERNEL indexes(int at, const __grid_constant__ phases stored) {
    const CUtensorMap *spilled;
    asm volatile("{ .local .b64 slots[4]; .reg .b64 any, other;"
                 "mov.b64 any, slots; mad.wide.s32 any, %2, 8, any; ld.local.b64 other, [any];"
                 "st.local.b64 [slots], %1; st.local.b64 [slots + 8], other; bar.sync 0;"
                 "ld.local.b64 other, [any]; st.global.b64 [other], other;"
                 "ld.local.b64 %0, [slots]; }"
                 : "=l"(spilled)
                 : "l"(stored.maps), "r"(at));
    asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {%1}], [%1];" ::"l"(
                     spilled + at),
                 "r"(at));
}

__device__ __forceinline__ void multiply(float *out, unsigned long long a, unsigned long long b,
                                         int rounds) {
    float d[4] = {};
#pragma unroll 1
    for (int i = 0; i < rounds; i++, a += 2, b += 128)
        asm volatile("wgmma.fence.sync.aligned;"
                     "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5,"
                     "    1, 1, 1, 0, 1;"
                     "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                     : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                     : "l"(a), "l"(b));
    *out = d[0] + d[1] + d[2] + d[3];
}

KERNEL multiplies(float *out, unsigned a, unsigned b, int rounds) {
    multiply(out, (a & 0x3ffff) >> 4 | 1ULL << 16 | 64ULL << 32 | 1ULL << 62,
             (b & 0x3ffff) >> 4 | 64ULL << 16 | 32ULL << 32 | 2ULL << 62, rounds);
}

KERNEL is_given_descriptors(float *out, unsigned long long a, unsigned long long b) {
    multiply(out, a, b, 1);
}

KERNEL shuffles(int *p) {
    p[threadIdx.x] = __shfl_sync(0xffff, p[threadIdx.x], 0);
}

KERNEL expects(unsigned at) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 256;" ::"r"(at));
}

KERNEL only_expects(unsigned at) {
    asm volatile("mbarrier.expect_tx.shared.b64 [%0], 256;" ::"r"(at));
}

KERNEL expects_any(unsigned at, unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 256;"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(at),
                 "r"(bytes));
}
