/* Loads the kernels of deferred modules, each as a rewritten module of its own. The program's
 * module keeps its patches, so the binary engine records whatever launch does not get that code. */
#include "recorder/config/selection/selection.h"
#include "recorder/engines/engine.h"
#include "recorder/engines/quiescence.h"

/* During a change of code. */
static const char *load_extracted(struct kernel *kernel, struct compiled_kernel compiled) {
    struct module *owner = kernel->module;
    CUmodule handle = load_second_module(owner, compiled.cubin);
    if (!handle)
        return "the driver did not take the rewritten module";
    if (!add_module(&(Sanitizer_ResourceModuleData){owner->context->handle, handle,
                                                    compiled.cubin_size, compiled.cubin},
                    owner))
        return "the driver does not tell where one of its variables lies";
    load_stand_in(&kernel->extracted.function, kernel->handle, handle, kernel->name);
    if (kernel->extracted.function.handle)
        kernel->extracted.kernel =
            find_kernel(handle, kernel->extracted.function.handle, kernel->name);
    return kernel->extracted.kernel ? NULL : "the driver did not take the rewritten module";
}

/* If the context does not become idle, a later launch tries again. */
static void extract(struct kernel *kernel) {
    struct compiled_kernel compiled = compile_kernel(kernel->module->deferred, kernel->name);
    if (!compiled.cubin) {
        kernel->extracted.refusal = compiled.refusal;
    } else if (begin_code_change(kernel->module->context, REQUIRED)) {
        if (!kernel->extracted.kernel && !kernel->extracted.refusal)
            kernel->extracted.refusal = load_extracted(kernel, compiled);
        end_code_change();
    }
}

static int resident_blocks(CUfunction function, const struct launch_shape *shape) {
    int blocks = 0;
    nvidia.cuOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks, function, (int)(shape->block[0] * shape->block[1] * shape->block[2]),
        shape->shared_bytes);
    return blocks;
}

/* The program has sized a cooperative grid by the occupancy of its own function. */
struct kernel *kernel_to_launch(struct kernel *kernel, const struct launch_shape *shape,
                                bool is_cooperative) {
    if (!kernel->module->deferred || !is_named_kernel_wanted(kernel->named))
        return kernel;
    if (!kernel->extracted.kernel && !kernel->extracted.refusal)
        extract(kernel);
    struct kernel *extracted = kernel->extracted.kernel;
    return extracted && stand_in_for(&kernel->extracted.function, kernel->handle) &&
                   (!is_cooperative || resident_blocks(extracted->handle, shape) >=
                                           resident_blocks(kernel->handle, shape))
               ? extracted
               : kernel;
}
