#include "recorder/inject/kernels.h"

#include "recorder/inject/output.h"
#include "recorder/inject/replacements.h"
#include "recorder/inject/step_tables.h"

static atomic_uint_fast64_t last_kernel_id;

static void write_patched_kernel(struct module *module, struct kernel *kernel) {
    const char *reason = reason_for_binary_engine(module->code.cubin, kernel->name);
    if (is_inline_engine_demanded())
        message("the binary engine records %s: %s", kernel->name, reason);
    if (!module->has_opened_lines && module->code.cubin)
        module->code.lines = lines_open(module->code.cubin);
    module->has_opened_lines = true;
    kernel->known.table = write_kernel(&module->code, kernel->known.id, kernel->name, reason);
}

struct known_kernel describe_kernel(struct kernel *kernel, bool is_recorded) {
    struct module *module = kernel->module;
    struct known_kernel *known = &kernel->known;
    pthread_mutex_lock(&module->lock);
    bool is_new = !known->id;
    known->id = is_new ? ++last_kernel_id : known->id;
    if (!module->plan && !module->rest && !known->first_pc)
        module->code.find_pc(module->handle, kernel->name, &known->first_pc);
    struct rt_kernel named = {known->id, kernel->name,
                              module->plan ? RT_ENGINE_INLINE : RT_ENGINE_BINARY};
    if (is_recorded && !known->has_sites && module->plan)
        write_inline_kernel(module->plan, module->code.cubin, known->id, kernel->name);
    else if (is_recorded && !known->has_sites)
        write_patched_kernel(module, kernel);
    else if (is_new)
        output_record(&(struct rt_record){RT_RECORD_KERNEL, .kernel = named});
    known->has_sites |= is_recorded;
    struct known_kernel result = *known;
    pthread_mutex_unlock(&module->lock);
    return result;
}
