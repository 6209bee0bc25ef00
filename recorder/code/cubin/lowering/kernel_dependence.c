#include "recorder/code/cubin/lowering/kernel_dependence.h"

#include "recorder/code/cubin/lowering/lowering.h"

#include <stdlib.h>

struct dependence find_kernel_dependence(const struct kernel_graph *kernel,
                                         const struct code *functions, size_t count) {
    struct site_dependence *sites = calloc(kernel->count + 1, sizeof *sites);
    if (!sites)
        return (struct dependence){0};
    struct program program = lower_machine_code(kernel, functions, count);
    struct dependence dependence = find_dependence(&program, sites);
    for (uint32_t i = 0; i < kernel->count; i++) {
        kernel->nodes[i].instruction->pointer = sites[i].pointer;
        kernel->nodes[i].instruction->flags |= sites[i].is_deciding ? RT_SITE_DECIDING : 0U;
    }
    RELEASE(program.operations);
    free(sites);
    return dependence;
}
