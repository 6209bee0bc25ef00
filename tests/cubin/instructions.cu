// One use of each instruction family that the site decoder tells apart. Compiled, never run.
#include <cooperative_groups.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda_runtime.h>

template <cuda::thread_scope scope> __device__ void strong_accesses(int *p) {
    cuda::atomic_ref<int, scope>(p[1]).store(1, cuda::memory_order_relaxed);
    p[2] = cuda::atomic_ref<int, scope>(p[3]).load(cuda::memory_order_relaxed);
    p[4] = cuda::atomic_ref<int, scope>(p[5]).fetch_add(2, cuda::memory_order_relaxed);
    int expected = p[6];
    p[7] = cuda::atomic_ref<int, scope>(p[8]).compare_exchange_strong(expected, 2,
                                                                      cuda::memory_order_relaxed);
}

__global__ void generic_accesses(int **pointers) {
    int *p = pointers[threadIdx.x];
    asm volatile("" : "+l"(p));
    strong_accesses<cuda::thread_scope_block>(p);
    strong_accesses<cuda::thread_scope_device>(p + 16);
    strong_accesses<cuda::thread_scope_system>(p + 32);
}

__global__ void global_accesses(int *base, const int *__restrict__ in, float *sum, double *wide) {
    int *p = base + threadIdx.x * 64;
    volatile int *v = p;
    v[0] = v[1] + in[threadIdx.x];
    p[2] = atomicAdd_block(p + 3, 2) + atomicMax(p + 4, 2) + atomicExch_system(p + 5, 2);
    p[6] = atomicCAS_block(p + 7, 1, 2) + atomicCAS(p + 8, 1, 2) + atomicCAS_system(p + 9, 1, 2);
    atomicExch(p + 21, 2);
    atomicAdd_block(p + 10, 2);
    atomicAdd(p + 11, 2);
    atomicAdd_system(p + 12, 2);
    sum[0] = atomicAdd(sum + threadIdx.x * 2, 1.f);
    atomicAdd(wide + threadIdx.x, 1.0);
    __stcg(p + 13, __ldcg(p + 14) + __ldca(p + 15) + __ldcs(p + 16) + __ldcv(p + 17));
    __stwt(p + 18, __ldlu(p + 19));
    __stwb(p + 20, 1);
}

__global__ void shared_accesses(int *out, int n) {
    __shared__ int cells[256];
    __shared__ float sum;
    cells[threadIdx.x] = n;
    cells[n] = n;
    int votes = __syncthreads_count(n);
    atomicAdd(&cells[out[threadIdx.x]], 1);
    atomicAdd(&sum, 1.f);
    votes += atomicExch(&cells[n + 1], n);
    asm volatile("bar.sync 1, 64;" ::: "memory");
    votes += atomicCAS(&cells[threadIdx.x], 1, 2) + atomicMax(&cells[n], n);
    asm volatile("bar.arrive 2, 64;" ::: "memory");
    asm volatile("bar.sync %0, %1;" ::"r"(out[1]), "r"(out[2]) : "memory");
    asm volatile("bar.arrive %0, 64;" ::"r"(out[3]) : "memory");
    asm volatile("bar.sync 3, %0;" ::"r"(out[4]) : "memory");
    __syncthreads();
    out[threadIdx.x] = cells[threadIdx.x ^ 1] + cells[n] + votes + sum;
}

__global__ void fences(int *p) {
    p[0] = 1;
    __threadfence_block();
    p[1] = 1;
    __threadfence();
    cuda::atomic_ref<int, cuda::thread_scope_device>(p[2]).store(1, cuda::memory_order_release);
}

__global__ void textures(cudaTextureObject_t texture, cudaSurfaceObject_t surface, float *out) {
    out[0] = tex1Dfetch<float>(texture, threadIdx.x) + tex2D<float>(texture, out[1], out[2]) +
             tex2Dgather<float4>(texture, out[3], out[4]).x +
             tex2DGrad<float>(texture, out[5], out[6], float2{1, 2}, float2{out[7], 4});
    surf1Dwrite(surf1Dread<int>(surface, threadIdx.x * 4), surface, 0);
}

__global__ void surface_reductions(cudaSurfaceObject_t surface) {
    asm volatile("sured.b.add.1d.u32.trap [%0, {%1}], 1;" ::"l"(surface), "r"(threadIdx.x));
}

__global__ void irrelevant(double *p, cudaTextureObject_t texture) {
    unsigned width;
    asm volatile("txq.width.b32 %0, [%1];" : "=r"(width) : "l"(texture));
    asm volatile("prefetch.global.L2 [%0];" ::"l"(p));
    __nanosleep(width + rintf(p[4]));
    p[0] = __shfl_xor_sync(~0u, sin(p[1]), __match_any_sync(~0u, width)) + rint(p[2]) + clock64();
    if (cuda::atomic_ref<double, cuda::thread_scope_device>(p[3]).load(cuda::memory_order_acquire))
        __trap();
}

__global__ void matrices(unsigned *out) {
    __shared__ alignas(16) unsigned tile[256];
    unsigned at = __cvta_generic_to_shared(tile + threadIdx.x * 4), value;
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(value) : "r"(at));
#if __CUDA_ARCH__ >= 900
    asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%1], {%0};" ::"r"(value), "r"(at));
#endif
    *out = value;
}

#if __CUDA_ARCH__ >= 800
__global__ void async_copies(const int *in, int *out) {
    __shared__ alignas(16) int tile[128];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> arrived;
    init(&arrived, 32);
    cuda::memcpy_async(tile + threadIdx.x, in, cuda::aligned_size_t<4>(4), arrived);
    cuda::memcpy_async(tile, in, cuda::aligned_size_t<16>(256), arrived);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(out[1]), "l"(in),
                 "r"(out[2]));
    arrived.arrive_and_wait();
    *out = tile[threadIdx.x];
}

__global__ void discards(int *p) {
    asm volatile("discard.global.L2 [%0], 128;" ::"l"(p));
}
#endif

#if __CUDA_ARCH__ >= 900
__global__ void __cluster_dims__(2, 1, 1) clusters(int *out, const void *map) {
    __shared__ alignas(128) int box[32];
    unsigned at = __cvta_generic_to_shared(box);
    cudaGridDependencySynchronize();
    cooperative_groups::this_cluster().sync();
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], 1, [%0+8];" ::"r"(
            at));
    asm volatile("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32"
                 " [%0], 1, [%0+8];" ::"r"(at));
    asm volatile("cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {0}], [%0+8];" ::"r"(at),
                 "l"(map));
    asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%1, {0}], [%0];" ::"r"(at),
                 "l"(map));
    asm volatile("cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.bulk_group"
                 " [%1, {0}], [%0];" ::"r"(at),
                 "l"(map));
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%1], [%0], 16;" ::"r"(at), "l"(out));
    asm volatile(
        "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%1], [%0], 16;" ::"r"(at),
        "l"(out));
    asm volatile("atom.relaxed.cluster.global.add.u32 %0, [%1], 2;" : "=r"(at) : "l"(out + at));
    *out = at;
    cudaTriggerProgrammaticLaunchCompletion();
}

__global__ void multicast_loads(unsigned *p) {
    asm volatile("multimem.ld_reduce.add.u32 %0, [%1];" : "=r"(*p) : "l"(p));
}
#endif

#if __CUDA_ARCH__ >= 1000
__global__ void bulk_stores(unsigned at) {
    asm volatile("st.bulk.weak.shared::cta [%0], 64, 0;" ::"r"(at));
}

__global__ void wide_stores(long long *p) {
    asm volatile("st.global.v4.b64 [%0], {%0, %0, %0, %0};" ::"l"(p));
}
#endif

#ifdef __CUDA_ARCH_FEAT_SM100_ALL
__global__ void tensor_memory(unsigned at, unsigned long long a, unsigned *out) {
    asm volatile("tcgen05.cp.cta_group::1.128x256b [%0], %1;" ::"r"(at), "l"(a));
    asm volatile("tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %1, %0, 1;" ::"r"(at), "l"(a));
    asm volatile("tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64 [%0];" ::"l"(a));
    asm volatile("tcgen05.ld.sync.aligned.32x32b.x1.b32 {%0}, [%1];" : "=r"(*out) : "r"(at));
}
#endif

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
__global__ void warpgroups(unsigned long long a, unsigned long long b, unsigned *out) {
#define MULTIPLY(shape_and_types, tail)                                                            \
    asm volatile("wgmma.mma_async.sync.aligned." shape_and_types " {%0,%1,%2,%3}, %4, %5, 1" tail  \
                 : "+r"(out[0]), "+r"(out[1]), "+r"(out[2]), "+r"(out[3])                          \
                 : "l"(a), "l"(b))
    asm volatile("wgmma.fence.sync.aligned;");
    MULTIPLY("m64n16k16.f16.f16.f16", ", 1, 1, 0, 0;");
    MULTIPLY("m64n16k32.f16.e4m3.e4m3", ", 1, 1;");
    MULTIPLY("m64n8k32.s32.s8.s8", ";");
    MULTIPLY("m64n8k256.s32.b1.b1.and.popc", ";");
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
}
#endif
