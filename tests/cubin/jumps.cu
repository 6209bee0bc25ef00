// Each kind of branch and call. Compiled, never run.
#include <cstdio>

__device__ __noinline__ float exchange(float *p, float value) {
    if (value > 1)
        return value;
    *p = value;
    return p[1];
}

__device__ __noinline__ float load(float *p, float) {
    return p[2];
}

__device__ float (*callees[])(float *, float) = {exchange, load};

extern "C" __global__ void calls(float *p, int which) {
    p[0] = callees[which](p, p[1]);
    p[2] = exchange(p, p[3] / p[4]);
    printf("%d", which);
}

extern "C" __global__ void branches(float *p, int rounds, unsigned lanes) {
    for (int i = 0; i < rounds; i++) {
        if (p[i] < 0)
            return;
        if (p[i + threadIdx.x] > 1)
            p[9] = __shfl_sync(lanes, sinf(p[8]), 2);
    }
}

extern "C" __global__ void tables(unsigned *p, unsigned uniform) {
#define SWITCH(index)                                                                              \
    asm volatile("{ all: .branchtargets a, b, c; brx.idx %0, all; a: st.global.u32 [%1], 1;"       \
                 "b: st.global.u32 [%1+4], 2; c: st.global.u32 [%1+8], 3; }" ::"r"(index),         \
                 "l"(p))
    SWITCH(p[threadIdx.x]);
    SWITCH(uniform);
}
