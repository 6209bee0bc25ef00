#include "recorder/code/cubin/lowering/kernel_dependence.h"

#include "recorder/code/cubin/lowering/lowering.h"
#include "support/message.h"

#include <fnmatch.h>

static bool matches(const char *pattern, const char *kernel) {
    return fnmatch(pattern, kernel, FNM_EXTMATCH) == 0;
}

/* Among a library's kernels, dense routines are known by their mangled names. */
static enum trust trust_in(const char *kernel) {
    /* Products, convolutions and batch normalisation. */
    static const char *const routines[] = {
        "@(nvjet_|cutlass3x_sm+([0-9])_tensorop_)*",
        "sm+([0-9])_xmma_@(gemm|fprop|dgrad|wgrad)_*",
        "_ZN7cutlass+([0-9])Kernel?(2)I+([0-9])cutlass_+([0-9])_@(simt|tensorop|wmma)_*",
        "_ZN+([0-9])cutlass__+([0-9])x_cudnn6KernelI*",
        "@(ampere|turing|volta)_*@(gemm|cudnn)_*",
        "_ZN5cudnn+([0-9])@(batchnorm|bn)_*",
    };
    /* These may read sizes and pointers from tables, and the generated ones lengths too. */
    bool has_tables = matches("*@(grouped|_group|Group|[pP]tr|[sS]parse)*", kernel);
    for (size_t i = 0; i < COUNT_OF(routines); i++)
        if (matches(routines[i], kernel))
            return has_tables ? TRUST_TIMING : TRUST_STAGING;
    return matches("cudnn_generated_*", kernel) ? TRUST_TIMING : TRUST_NOTHING;
}

struct dependence find_kernel_dependence(const struct kernel_graph *kernel,
                                         const struct code *functions, size_t entry,
                                         bool is_from_library, const struct launch_values *first,
                                         struct variant_source *variants) {
    struct program program =
        lower_machine_code(kernel, functions, functions[entry].cubin->symbol_count);
    program.trust = is_from_library ? trust_in(functions[entry].function.name) : TRUST_NOTHING;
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
