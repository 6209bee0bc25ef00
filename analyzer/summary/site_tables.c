/* The sites of each kernel as the rules see them. */
#include "analyzer/summary/summary.h"

#include "analyzer/model/owners.h"

#include <fnmatch.h>

/* The flags that would give a warning which the user could do nothing about, or which the trace
 * does not bear out: machine code does not tell a volatile access from a relaxed one. */
static uint32_t ignored_flags(const struct locations *locations, const struct site *site) {
    uint32_t flags = 0;
    if (site->is_foreign)
        flags = RT_SITE_NON_COHERENT | (uint32_t)rt_pack(UINT64_MAX, RT_SITE_SCALAR);
    if (!is_atomic(site) && (locations->is_system.items[site->frame] ||
                             (site->is_foreign && !(site->flags & RT_SITE_VOLATILE))))
        flags |= RT_SITE_DATA | RT_SITE_TESTED;
    return flags;
}

static void add_sites(struct site_table *table, const struct locations *locations,
                      const struct kernel *kernel, bool is_of_library) {
    table->lacks_shared_scopes = kernel->engine == RT_ENGINE_BINARY;
    FOR_EACH (recorded, kernel->sites) {
        struct site site = *recorded;
        site.is_foreign = is_of_library && !is_users_code(locations, site.frame);
        site.flags &= ~ignored_flags(locations, &site);
        /* That scope is for what it orders. Its own bytes are accessed as by a plain site. */
        site.scope = site.operation == RT_OP_MBARRIER ? RT_SCOPE_WEAK : site.scope;
        site_table_add(table, site, 0);
    }
}

/* In the kernels of Triton and XLA only the compiler uses shared memory. Where its layouts give one
 * element to several warps, they all store it with one instruction. */
static void mark_generated_stores(struct site_table *table) {
    FOR_EACH (site, table->sites)
        if (site->operation == RT_OP_STORE && site->space == RT_SPACE_SHARED && !site->value)
            site->value = ~(uint64_t)(site - table->sites.items) << 2 | RT_UNIFORM_IN_BLOCK;
}

/* Triton has one array for all shared memory, and no source but Python. */
static bool is_array_of_triton(const struct locations *locations, const struct kernel *kernel,
                               const struct rt_variable *variable) {
    if (strcmp(variable->name, "global_smem") != 0)
        return false;
    FOR_EACH (site, kernel->sites) {
        const struct rt_frame *frame = &locations->frames.items[site->frame];
        if (frame_has_line(frame) && fnmatch("*.py", frame->file, 0) != 0)
            return false;
    }
    return true;
}

/* The first launch tells who runs a kernel, so that only a late owner changes its results. */
struct site_table *make_site_tables(const struct locations *locations,
                                    const struct process *process) {
    struct site_table *tables = zeroed(process->kernels.count, sizeof *tables);
    FOR_EACH (launch, process->launches) {
        struct site_table *table = &tables[launch->kernel->index];
        if (table->sites.count)
            continue;
        enum origin origin = origin_at(locations, launch, 0);
        add_sites(table, locations, launch->kernel,
                  origin != ORIGIN_USER ||
                      origin_at(locations, NULL, launch->frame) != ORIGIN_USER);
        table->is_nvidias = origin == ORIGIN_NVIDIA;
        if (origin == ORIGIN_COMPILER)
            mark_generated_stores(table);
    }
    FOR_EACH (kernel, process->kernels)
        FOR_EACH (variable, (*kernel)->shared_variables)
            if (is_array_of_triton(locations, *kernel, variable))
                mark_generated_stores(&tables[(*kernel)->index]);
    return tables;
}
