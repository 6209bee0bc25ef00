#include "recorder/code/cubin/lowering/kernel_dependence.h"

#include "recorder/code/cubin/lowering/lowering.h"
#include "support/message.h"

#include <fnmatch.h>

/* Dense routines are known by their mangled names, of which the first match counts. */
static enum trust trust_in(const char *kernel) {
    static const struct {
        const char *pattern;
        enum trust trust;
    } routines[] = {
        /* These may read sizes and pointers from tables, or the lengths of sequences. */
        {"@(nvjet_|sm+([0-9])_xmma_|cutlass3x_)*@(grouped|_group|Group|[pP]tr|[sS]parse)*",
         TRUST_TIMING},
        {"cudnn_generated_*", TRUST_TIMING},
        /* Products, convolutions and batch normalisation. */
        {"@(nvjet_|cutlass3x_sm+([0-9])_tensorop_)*", TRUST_STAGING},
        {"sm+([0-9])_xmma_@(gemm|fprop|dgrad|wgrad)_*", TRUST_STAGING},
        {"_ZN7cutlass+([0-9])Kernel?(2)I+([0-9])cutlass_+([0-9])_@(simt|tensorop|wmma)_*",
         TRUST_STAGING},
        {"_ZN+([0-9])cutlass__+([0-9])x_cudnn6KernelI*", TRUST_STAGING},
        {"@(ampere|turing|volta)_*@(gemm|cudnn)_*", TRUST_STAGING},
        {"_ZN5cudnn+([0-9])@(batchnorm|bn)_*", TRUST_STAGING},
    };
    for (size_t i = 0; i < COUNT_OF(routines); i++)
        if (fnmatch(routines[i].pattern, kernel, FNM_EXTMATCH) == 0)
            return routines[i].trust;
    return TRUST_NOTHING;
}

struct dependence find_kernel_dependence(const struct kernel_graph *kernel,
                                         const struct code *functions, size_t entry,
                                         const struct launch_values *first,
                                         struct variant_source *variants) {
    struct program program =
        lower_machine_code(kernel, functions, functions[entry].cubin->symbol_count);
    program.trust = trust_in(functions[entry].function.name);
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
