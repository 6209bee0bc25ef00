// Holds racetape/matrices.h against the hardware. In each block one unit of shared memory holds
// ones and all others zeros, so a product shows whether it has read that unit.
#include "racetape/matrices.h"

#include <cstdio>
#include <vector>

enum {
    UNITS = 2048,
    THREADS = 128,
    ONES = 0x3c003c00
};

#define PRODUCT(transposes)                                                                        \
    asm volatile("wgmma.fence.sync.aligned;"                                                       \
                 "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5,"     \
                 "1, 1, 1, " #transposes ", 0;"                                                    \
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"               \
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                                  \
                 : "l"(a), "l"(b)                                                                  \
                 : "memory")

__global__ void try_unit(int *is_read, uint64_t descriptor, bool transposes) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    __shared__ alignas(1024) unsigned words[4 * UNITS + 256];
    for (int i = threadIdx.x; i < 4 * UNITS + 256; i += THREADS)
        words[i] = i >= 4 * UNITS || i / 4 == blockIdx.x ? ONES : 0;
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    uint64_t start = __cvta_generic_to_shared(words) / RT_MATRIX_UNIT_BYTES;
    uint64_t a = start + descriptor, b = start + UNITS + rt_pack(8, RT_MATRIX_LEADING_OFFSET);
    float d[4] = {};
    if (transposes)
        PRODUCT(1);
    else
        PRODUCT(0);
    int any = __syncthreads_or(d[0] + d[1] + d[2] + d[3] != 0);
    if (threadIdx.x == 0)
        is_read[blockIdx.x] = any;
#endif
}

static std::vector<int> predict(uint64_t descriptor, bool transposes) {
    uint32_t shape = rt_pack(8, RT_MATRIX_GROUPS) | rt_pack(2, RT_MATRIX_DEPTH) |
                     rt_pack(transposes, RT_MATRIX_TRANSPOSED);
    std::vector<int> is_read(UNITS);
    for (uint32_t index = 0; index < RT_MATRIX_PIECES; index++) {
        for (uint32_t lane = 0; lane < RT_WARP_LANES; lane++) {
            struct rt_matrix_piece piece = rt_matrix_piece(descriptor, shape, index, lane);
            for (uint32_t i = 0; (piece.lanes >> lane & 1) && i < piece.count; i++)
                is_read.at(piece.unit + i * piece.stride) = 1;
        }
    }
    return is_read;
}

int main() {
    int *is_read = nullptr, differences = 0;
    cudaMalloc(&is_read, UNITS * sizeof *is_read);
    for (int i = 0; i < 2 * 4 * 5; i++) {
        bool transposes = i % 2;
        uint64_t swizzle = i / 2 % 4, start = 2 * (i / 8);
        uint64_t fields = start | rt_pack(start / 8, RT_MATRIX_BASE_OFFSET) |
                          rt_pack(128, RT_MATRIX_STRIDE_OFFSET) |
                          rt_pack(swizzle ? 384 : 32, RT_MATRIX_LEADING_OFFSET);
        std::vector<int> found(UNITS);
        try_unit<<<UNITS, THREADS>>>(is_read, fields | swizzle << 62, transposes);
        cudaMemcpy(found.data(), is_read, UNITS * sizeof *is_read, cudaMemcpyDeviceToHost);
        if (found != predict(fields | rt_pack(swizzle, RT_MATRIX_SWIZZLE), transposes))
            differences += printf("transposes %d, swizzle %d, start %d\n", transposes, (int)swizzle,
                                  (int)start) > 0;
    }
    return differences > 0;
}
