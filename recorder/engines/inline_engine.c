/* The inline engine records modules whose PTX was rewritten as they were loaded (replacements.h).
 * Such a module finds the pool through a variable, so a launch needs no copy to the GPU.
 *
 * If launches may run natively, each kernel has a clone in its module: a copy without
 * instrumentation. To run natively, a launch call gets the clone in place of the kernel. Where that
 * is not possible, the kernel sends its packets and the drain drops them. A kernel
 * that the filters exclude by name is not rewritten at all. */
#include "recorder/abi/seen_table.h"
#include "recorder/code/rewrite/rewrite.h"
#include "recorder/config/selection/selection.h"
#include "recorder/engines/engine.h"
#include "recorder/engines/kernel_tables.h"
#include "recorder/engines/quiescence.h"
#include "recorder/output/output.h"
#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>

static atomic_bool logs_all; /* For tests: redundant accesses too. */

static bool bind_variable(const struct module *module, const char *binding) {
    const struct module *owner = module->owner;
    size_t symbol = cubin_find_symbol(owner->cubin, STT_OBJECT, binding + strlen(BINDING_PREFIX));
    CUdeviceptr constant = 0;
    size_t size = 0;
    return owner->addresses && owner->addresses[symbol] &&
           nvidia.cuModuleGetGlobal_v2(&constant, &size, module->handle, binding) == CUDA_SUCCESS &&
           context_upload(module->context, constant, &owner->addresses[symbol],
                          sizeof *owner->addresses) == SANITIZER_SUCCESS;
}

static bool load_module(struct module *module) {
    CUdeviceptr variable = 0;
    size_t size = 0;
    logs_all = getenv("RACETAPE_TEST_LOG_ALL") != NULL;
    module->ignores_clusters = !module->plan->sees_clusters;
    for (size_t i = 1; module->owner && i < module->cubin->symbol_count; i++) {
        const char *name = cubin_symbol(module->cubin, i).name;
        if (starts_with(name, BINDING_PREFIX) && !bind_variable(module, name))
            return false;
    }
    if (nvidia.cuModuleGetGlobal_v2(&variable, &size, module->handle, STATE_VARIABLE) ==
        CUDA_SUCCESS)
        return succeeded(context_upload(module->context, variable, &module->context->device_state,
                                        sizeof module->context->device_state),
                         "connect a rewritten module");
    recording_failed("cannot find the recorder's variable in a rewritten module");
    return false;
}

static void load_clone(struct kernel *kernel, enum urgency urgency) {
    if (!begin_code_change(kernel->module->context, urgency))
        return;
    char *name = NULL;
    if (asprintf(&name, CLONE_PREFIX "%s", kernel->name) >= 0) {
        load_stand_in(&kernel->native, kernel->handle, kernel->module->handle, name);
        free(name);
    }
    end_code_change();
}

/* The kernel itself always records. But loading the clone at its first launch, if nothing runs,
 * spares a wait later. A repeat has waited for its original anyway. */
static void preload_clone(struct kernel *kernel) {
    if (selection()->omits_launches && !kernel->native.handle &&
        !atomic_flag_test_and_set(&kernel->was_preloaded))
        load_clone(kernel, ONLY_IF_IDLE);
}

static CUfunction provide_native_code(struct kernel *kernel, enum rt_omission reason) {
    (void)reason;
    if (!is_named_kernel_wanted(kernel->named))
        return NULL;
    preload_clone(kernel);
    if (!kernel->native.handle)
        load_clone(kernel, IF_AFFORDABLE);
    return stand_in_for(&kernel->native, kernel->handle);
}

static bool is_clone(const Sanitizer_LaunchData *data) {
    return data->functionName && starts_with(data->functionName, CLONE_PREFIX);
}

static bool is_launched(const struct kernel *kernel, const Sanitizer_LaunchData *data) {
    return data->function == kernel->handle || is_clone(data);
}

static enum rt_omission final_omission(const struct kernel *kernel, enum rt_omission chosen) {
    (void)kernel;
    return chosen;
}

static void describe(struct kernel *kernel, bool needs_sites) {
    if (!needs_sites)
        return;
    const struct plan *plan = kernel->module->plan;
    struct loaded_code code = code_of_kernel(kernel, plan->copies_tensors);
    const struct module *owner = kernel->module->owner;
    struct loaded_code variables = {owner ? owner->cubin : NULL,
                                    .addresses = owner ? owner->addresses : NULL};
    code.owner = owner ? &variables : NULL;
    write_inline_kernel(&code, plan, kernel->id, kernel->name);
}

/* A store whose value the code shows to be uniform does not depend on data in that. */
static bool stores_uniform_value(const struct function_plan *function, const struct rt_step *step) {
    FOR_EACH (planned, function->sites)
        if (planned->site.key == step->site)
            return planned->site.value;
    return false;
}

static bool add_watched_stores(const struct kernel *kernel, struct store_watch *watch) {
    FOR_EACH (function, kernel->module->plan->functions)
        if (!function->is_kernel || strcmp(function->name, kernel->name) == 0)
            FOR_EACH (step, function->steps)
                if (step->same_value_bit && !stores_uniform_value(function, step) &&
                    !code_table_add_step(&watch->stores, step))
                    return false;
    return true;
}

static void begin_launch(const struct kernel *kernel, const struct rt_launch *launch,
                         const Sanitizer_LaunchData *data, struct submission *submission) {
    permit_launch(kernel->module->context->permits, data->gridId,
                  !launch->graph.launch && !logs_all);
    if (is_named_kernel_wanted(kernel->named) && !is_clone(data))
        expect_packets(kernel->module->context, launch, data->gridId,
                       inline_launch_tag(data->gridId),
                       launch->block[0] * launch->block[1] * launch->block[2], submission);
}

const struct engine inline_engine = {
    .id = RT_ENGINE_INLINE,
    .variable_prefix = ADDED_PREFIX,
    .load_module = load_module,
    .provide_recording_code = preload_clone,
    .provide_native_code = provide_native_code,
    .is_launched = is_launched,
    .final_omission = final_omission,
    .describe_kernel = describe,
    .add_watched_stores = add_watched_stores,
    .begin_launch = begin_launch,
};
