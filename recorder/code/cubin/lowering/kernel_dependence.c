#include "recorder/code/cubin/lowering/kernel_dependence.h"

#include "recorder/code/cubin/lowering/lowering.h"
#include "support/message.h"

#include <fnmatch.h>

static bool matches(const char *pattern, const char *kernel) {
    return fnmatch(pattern, kernel, FNM_EXTMATCH) == 0;
}

#define NVIDIA "*/lib@(cublas|cudnn)*([!/])"
#define PYTORCH "*/libtorch_cuda.so"

/* Among a library's kernels, dense routines are known by their mangled names. */
static const struct routine {
    const char *kernel, *library;
    enum trust trust;
} routines[] = {
    {"@(nvjet_|cutlass3x_sm+([0-9])_tensorop_)*", NVIDIA, TRUST_STAGING},
    {"sm+([0-9])_xmma_@(gemm|fprop|dgrad|wgrad)_*", NVIDIA, TRUST_STAGING},
    {"_ZN7cutlass+([0-9])Kernel?(2)I+([0-9])cutlass_+([0-9])_@(simt|tensorop|wmma)_*", NVIDIA,
     TRUST_STAGING},
    {"_ZN+([0-9])cutlass__+([0-9])x_cudnn6KernelI*", NVIDIA, TRUST_STAGING},
    {"@(ampere|turing|volta)_*@(gemm|cudnn)_*", NVIDIA, TRUST_STAGING},
    {"_ZN5cudnn+([0-9])@(batchnorm|bn)_*", NVIDIA, TRUST_STAGING},
    {"cudnn_generated_*", NVIDIA, TRUST_TIMING}, /* They may read lengths and tables of pages. */
    {"_ZN2at6native13reduce_kernelI*", PYTORCH, TRUST_STAGING},
    {"_ZN2at6native+([0-9])batch_norm_@(collect_statistics|backward_reduce)_channels_last_kernelI*",
     PYTORCH, TRUST_STAGING},
    {"_ZN2at6native+([0-9])_GLOBAL__N_*28vectorized_layer_norm_kernelI*", PYTORCH, TRUST_STAGING},
};

static struct routine routine_named(const char *kernel) {
    for (size_t i = 0; i < COUNT_OF(routines); i++)
        if (matches(routines[i].kernel, kernel))
            return routines[i];
    return (struct routine){0};
}

const char *library_of_routine(const char *kernel) {
    return routine_named(kernel).library;
}

static enum trust trust_in(const char *kernel) {
    enum trust trust = routine_named(kernel).trust;
    /* These may read sizes and pointers from tables. */
    bool has_tables = matches("*@(grouped|_group|Group|[pP]tr|[sS]parse)*", kernel);
    return trust && has_tables ? TRUST_TIMING : trust;
}

struct dependence find_kernel_dependence(const struct kernel_graph *kernel,
                                         const struct code *functions, size_t entry,
                                         bool is_from_library, const struct launch_values *first,
                                         struct variant_source *variants) {
    struct program program = lower_machine_code(
        kernel, functions, functions[entry].cubin->symbol_count,
        is_from_library ? trust_in(functions[entry].function.name) : TRUST_NOTHING);
    struct dependence dependence = prepare_variants(variants, program, first);
    for (uint32_t i = 0; variants->sites && i < kernel->count; i++) {
        struct instruction *instruction = kernel->nodes[i].instruction;
        instruction->pointer = variants->sites[i].pointer;
        instruction->flags |= variants->sites[i].is_deciding ? RT_SITE_DECIDING : 0U;
    }
    if (!variants->is_useful)
        variant_source_release(variants);
    return dependence;
}
