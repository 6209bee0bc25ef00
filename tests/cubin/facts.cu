// What both engines must know of sites and kernels without running them. A label after "is" holds
// for the sites of its line, and one after "kernel" for the kernel. Compiled, never run.
#include <cuda.h>

#define KERNEL extern "C" __global__ void
#define WAIT asm volatile("griddepcontrol.wait;" ::: "memory")
#define TRIGGER asm volatile("griddepcontrol.launch_dependents;" ::: "memory")

__constant__ int taps[8];
__constant__ double weights[100];

KERNEL constants(int *p, double *q) {
    p[0] = taps[2];                  // is constant+8:4
    q[0] = weights[7];               // is constant+56:8
    q[1] = weights[threadIdx.x + 3]; // is constant+0:any
}

// ptxas joins the loads of these neighbours.
__constant__ __align__(16) float scales[3];
__constant__ float shift;
KERNEL neighbours(float *p) {
    p[threadIdx.x] *= scales[2] * shift; // is constant+0:4 constant+8:4
}

KERNEL strengths(int *p, volatile int *v, unsigned long long *wide, unsigned *halves) {
    int a = __ldg(p); // is non-coherent
    int b = v[0];     // is volatile data scalar4
    int c;
    asm volatile("ld.relaxed.sys.u32 %0, [%1];"
                 : "=r"(c)
                 : "l"(p + 1)); // is not-volatile data scalar4
    v[1] = a + b + c;           // is volatile data scalar4
    v[2] = 1;                   // is volatile scalar4
    if (v[3] > 5)               // is volatile tested scalar4
        atomicAdd(wide, 1);     // is data scalar8
    asm volatile("red.global.add.noftz.f16x2 [%0], %1;" ::"l"(halves), "r"(a)); // is data scalar2
}

KERNEL polls(volatile int *flag, unsigned *count, int *p, int n, int epoch) {
    while (*flag != epoch) // is volatile scalar4
        __nanosleep(1);
    for (int i = threadIdx.x; i < n; i += 64)
        p[i] = i;
    if (atomicInc(count, 99) == 99) // is tested scalar4
        flag[1] = epoch + 1;        // is volatile scalar4
}

KERNEL barriers(unsigned at) {
    __syncthreads();                                               // is aligned
    asm volatile("barrier.sync 0;");                               // is unaligned
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(at)); // is scope1
    asm volatile(
        "mbarrier.arrive.relaxed.cluster.shared.b64 _, [%0];" ::"r"(at)); // is relaxed scope2
}

KERNEL __cluster_dims__(2) clusters(int *p) {
    asm volatile("barrier.cluster.arrive.relaxed.aligned;"); // is relaxed
    asm volatile("barrier.cluster.wait.aligned;");
    p[0] = 1;
    asm volatile("barrier.cluster.arrive.aligned;");
    asm volatile("barrier.cluster.wait.aligned;");
}

KERNEL one_warp_triggers(int *p) { // kernel may-skip-wait triggers may-trigger-early triggers-early
    if (threadIdx.x < 32)
        TRIGGER;
    else
        p[threadIdx.x] = 1; // is beside-trigger
}

KERNEL triggers_after_a_barrier(int *p) { // kernel waits triggers
    WAIT;
    p[0] = 1;
    __syncthreads(); // is aligned
    p[1] = 1;        // is beside-trigger
    TRIGGER;
}

KERNEL triggers_after_a_named_barrier(int *p) { // kernel waits triggers
    WAIT;
    p[0] = 1;                                     // is maybe-beside-trigger
    asm volatile("bar.sync 1, 64;" ::: "memory"); // is aligned maybe-beside-trigger
    TRIGGER;
}

KERNEL may_do_neither(bool both) { // kernel waits may-skip-wait triggers may-trigger-early
    if (both)
        WAIT;
    __nanosleep(1);
    if (both)
        TRIGGER;
}
