#include "recorder/engines/stand_ins.h"

#include "recorder/engines/engine.h"
#include "support/message.h"

static const CUfunction_attribute settable[] = {
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
    CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
    CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
    CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
};

struct abandoned_module {
    uint64_t context; /* Its id, since the context may end first and take the module with it. */
    CUmodule handle;
};

static atomic_uint_fast64_t attributes_version = 1;
static pthread_mutex_t abandoned_lock = PTHREAD_MUTEX_INITIALIZER;
static VECTOR(struct abandoned_module) abandoned;

void engines_attributes_changed(void) {
    attributes_version++;
}

static bool copy_attributes(CUfunction model, CUfunction function) {
    for (size_t i = 0; i < COUNT_OF(settable); i++) {
        int wanted = 0;
        int present = 0;
        nvidia.cuFuncGetAttribute(&wanted, settable[i], model);
        nvidia.cuFuncGetAttribute(&present, settable[i], function);
        if (wanted != present &&
            nvidia.cuFuncSetAttribute(function, settable[i], wanted) != CUDA_SUCCESS)
            return false;
    }
    return true;
}

CUfunction stand_in_for(struct stand_in *stand_in, CUfunction model) {
    uint64_t version = attributes_version;
    CUfunction function = stand_in->handle;
    if (!function || (stand_in->attributes_version != version && !copy_attributes(model, function)))
        return NULL;
    stand_in->attributes_version = version;
    return function;
}

/* Reading the attributes completes the load. */
void load_stand_in(struct stand_in *stand_in, CUfunction model, CUmodule module, const char *name) {
    CUfunction function = NULL;
    if (!module || nvidia.cuModuleGetFunction(&function, module, name) != CUDA_SUCCESS)
        return;
    copy_attributes(model, function);
    stand_in->handle = function;
}

static CUmodule take_abandoned(uint64_t context) {
    CUmodule handle = NULL;
    pthread_mutex_lock(&abandoned_lock);
    FOR_EACH (module, abandoned)
        handle = module->context == context ? module->handle : handle;
    KEEP_IF(module, abandoned, module->context != context || module->handle != handle);
    pthread_mutex_unlock(&abandoned_lock);
    return handle;
}

CUmodule load_second_module(struct module *owner, const void *cubin) {
    CUmodule handle = NULL;
    while ((handle = take_abandoned(owner->context->id))) {
        module_unloading(handle);
        nvidia.cuModuleUnload(handle);
    }
    return TRY_RESERVE(owner->second_modules, owner->second_modules.count + 1) &&
                   nvidia.cuModuleLoadData(&handle, cubin) == CUDA_SUCCESS &&
                   TRY_PUSH(owner->second_modules, handle)
               ? handle
               : NULL;
}

/* Where memory runs out, a module stays loaded. */
void abandon_second_modules(struct module *owner) {
    pthread_mutex_lock(&abandoned_lock);
    FOR_EACH (handle, owner->second_modules)
        if (!TRY_PUSH(abandoned, (struct abandoned_module){owner->context->id, *handle}))
            break;
    pthread_mutex_unlock(&abandoned_lock);
    RELEASE(owner->second_modules);
}
