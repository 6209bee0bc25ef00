#include "recorder/engines/kernel_tables.h"

#include "racetape/logs.h"
#include "recorder/output/frames.h"
#include "recorder/output/output.h"
#include "recorder/transport/probes/probing.h"

#include <stdlib.h>
#include <string.h>

static uint64_t write_site_frames(const struct function_plan *function,
                                  const struct planned_site *site) {
    struct source_place places[MAX_INLINE_DEPTH] = {{function->name}};
    size_t count = 0;
    for (const struct planned_place *at = site->place; at; at = at->caller) {
        count -= count == COUNT_OF(places); /* The outermost matter most. */
        places[count++] = (struct source_place){at->function, at->file, at->file_size, at->line};
    }
    return write_frames(places, count ? count : 1, NULL, site->offset, 0);
}

static uint64_t flags_of_variant(unsigned variant) {
    uint64_t flags = variant & RT_VARIANT_TRIGGERED ? RT_SITE_AFTER_TRIGGER : 0U;
    if (variant & RT_VARIANT_WAITED)
        return flags;
    return flags |
           (variant & RT_VARIANT_MET_OTHERS ? RT_SITE_MAYBE_BEFORE_WAIT : RT_SITE_BEFORE_WAIT);
}

static void write_constant_reads(const struct loaded_code *code,
                                 const struct function_plan *function, uint64_t kernel) {
    code = code->owner ? code->owner : code;
    FOR_EACH (read, function->constant_reads) {
        struct rt_site site = {kernel, read->site.site.key,
                               .frame = write_site_frames(function, &read->site)};
        write_constant_site(site);
        write_constant_read(code, site, cubin_find_symbol(code->cubin, STT_OBJECT, read->variable),
                            (struct rt_constant_read){.address = read->offset, read->size});
    }
}

/* `variants` has each enum rt_site_variant that the kernel can reach. */
static void write_function(const struct function_plan *entry, const struct function_plan *function,
                           unsigned variants, struct rt_kernel *kernel) {
    uint64_t more_flags = function == entry ? 0 : entry->flags_in_callees;
    FOR_EACH (planned, function->sites) {
        struct rt_site site = site_in_kernel(entry, planned);
        site.kernel = kernel->id;
        site.frame = write_site_frames(function, planned);
        register_probed_site(&site, number_of_place(planned->place, planned->offset));
        uint64_t flags = site.flags | more_flags;
        for (unsigned variant = 0; variant < RT_SITE_VARIANTS; variant++) {
            site.key = planned->site.key + variant;
            site.flags = flags | flags_of_variant(variant);
            if (!(variant & ~variants) &&
                !((variant & RT_VARIANT_WAITED) && (variant & RT_VARIANT_MET_OTHERS)))
                output_record(&(struct rt_record){RT_RECORD_SITE, .site = site});
        }
    }
    FOR_EACH (step, function->steps) {
        struct rt_record record = {RT_RECORD_STEP, .step = *step};
        record.step.kernel = kernel->id;
        output_record(&record);
    }
    kernel->steps += function->steps.count;
    kernel->unrecorded |= function->unrecorded;
}

/* Lists the kernel and all that it calls, and returns how many. */
static size_t find_functions(const struct plan *plan, const char *name,
                             const struct function_plan **found) {
    size_t count = 0;
    FOR_EACH (function, plan->functions)
        if (!count && function->is_kernel && strcmp(function->name, name) == 0)
            found[count++] = function;
    for (size_t i = 0; i < count; i++) {
        FOR_EACH (callee, found[i]->callees) {
            size_t at = 0;
            while (at < count && found[at] != &plan->functions.items[*callee])
                at++;
            found[at] = &plan->functions.items[*callee];
            count += at == count;
        }
    }
    return count;
}

/* Where memory runs out, nothing is known. */
static void copy_dependence(struct dependence *copy, const struct dependence *planned) {
    dependence_release(copy);
    *copy = *planned;
    copy->deciding_bits = (__typeof__(copy->deciding_bits)){0};
    copy->pointers = (__typeof__(copy->pointers)){0};
    bool has_room = true;
    FOR_EACH (bits, planned->deciding_bits)
        has_room &= TRY_PUSH(copy->deciding_bits, *bits);
    FOR_EACH (pointer, planned->pointers)
        has_room &= TRY_PUSH(copy->pointers, *pointer);
    if (!has_room) {
        dependence_release(copy);
        *copy = (struct dependence){0};
    }
}

static void write_merged_variables(const struct cubin *cubin, const struct shared_layout *layout,
                                   struct rt_kernel *kernel) {
    measure_shared_memory(cubin, kernel);
    FOR_EACH (variable, layout->variables)
        write_shared_variable(kernel, variable->name, kernel->shared_start + variable->offset,
                              variable->size);
}

void write_inline_kernel(const struct loaded_code *code, const struct plan *plan, uint64_t id,
                         const char *name) {
    const struct function_plan **functions =
        allocate_or_fail(plan->functions.count + 1, sizeof(struct function_plan *));
    size_t count = functions ? find_functions(plan, name, functions) : 0;
    struct rt_kernel kernel = {id, name, RT_ENGINE_INLINE, count ? 0 : RT_UNRECORDED_CODE};
    for (size_t i = 0; i < count; i++) {
        const struct function_plan *entry = functions[0];
        unsigned variants =
            (entry->waits_for_grid ? RT_VARIANT_MET_OTHERS | RT_VARIANT_WAITED : 0U) |
            (entry->triggers_grid ? RT_VARIANT_TRIGGERED : 0U);
        write_function(entry, functions[i], variants, &kernel);
        write_constant_reads(code, functions[i], id);
        kernel.flags = entry->kernel_flags;
    }
    if (count && code->dependence)
        copy_dependence(code->dependence, &functions[0]->dependence);
    free(functions);
    if (plan->copies_tensors)
        write_tensor_uses(code, &kernel);
    if (plan->shared.variables.count)
        write_merged_variables(code->cubin, &plan->shared, &kernel);
    else
        write_shared_memory(code->cubin, &kernel);
    output_record(&(struct rt_record){RT_RECORD_KERNEL, .kernel = kernel});
}
