#include "recorder/engines/inline_engine.h"

#include "recorder/code/rewrite/rewrite.h"
#include "recorder/engines/binary_engine.h"
#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>

static const CUfunction_attribute settable[] = {
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
    CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
    CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
    CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
};

static atomic_uint_fast64_t settings = 1;

void kernel_settings_changed(void) {
    settings++;
}

bool is_twin(const char *name) {
    return name && starts_with(name, PLAIN_PREFIX);
}

static bool copy_settings(CUfunction kernel, CUfunction twin) {
    for (size_t i = 0; i < COUNT_OF(settable); i++) {
        int wanted = 0;
        int present = 0;
        nvidia.cuFuncGetAttribute(&wanted, settable[i], kernel);
        nvidia.cuFuncGetAttribute(&present, settable[i], twin);
        if (wanted != present &&
            nvidia.cuFuncSetAttribute(twin, settable[i], wanted) != CUDA_SUCCESS)
            return false;
    }
    return true;
}

/* Within a switch, since loading may wait for running kernels. Reading attributes completes it. */
static CUfunction load_twin(const struct kernel *kernel) {
    char *name = NULL;
    CUfunction twin = NULL;
    if (asprintf(&name, PLAIN_PREFIX "%s", kernel->name) >= 0) {
        if (nvidia.cuModuleGetFunction(&twin, kernel->module->handle, name) == CUDA_SUCCESS)
            copy_settings(kernel->handle, twin);
        free(name);
    }
    return twin;
}

void prepare_twin(struct kernel *kernel) {
    if (kernel->twin || atomic_flag_test_and_set(&kernel->has_prepared_twin) ||
        !begin_switch_if_idle(kernel->module->context))
        return;
    kernel->twin = load_twin(kernel);
    end_switch();
}

CUfunction twin_of(struct kernel *kernel) {
    uint64_t present = settings;
    if (!kernel->twin && begin_optional_switch(kernel->module->context)) {
        kernel->twin = load_twin(kernel);
        end_switch();
    }
    if (!kernel->twin ||
        (kernel->twin_settings != present && !copy_settings(kernel->handle, kernel->twin)))
        return NULL;
    kernel->twin_settings = present;
    return kernel->twin;
}
