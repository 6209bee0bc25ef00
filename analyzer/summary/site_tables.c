/* The sites of each kernel as the rules see them. */
#include "analyzer/summary/summary.h"

static void add_sites(struct site_table *table, const struct locations *locations,
                      const struct kernel *kernel, bool is_of_library) {
    FOR_EACH (recorded, kernel->sites) {
        struct site site = *recorded;
        site.is_foreign = is_of_library && !is_users_code(locations, site.frame);
        site_table_add(table, site, 0);
    }
}

/* The first launch tells who runs a kernel, so that no later one changes its results. */
struct site_table *make_site_tables(const struct locations *locations,
                                    const struct process *process) {
    struct site_table *tables = zeroed(process->kernels.count, sizeof *tables);
    FOR_EACH (launch, process->launches)
        if (!tables[launch->kernel->index].sites.count)
            add_sites(&tables[launch->kernel->index], locations, launch->kernel,
                      is_called_by_library(locations, process->program, launch->frame));
    return tables;
}
