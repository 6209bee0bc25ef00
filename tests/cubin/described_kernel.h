/* Describes a kernel as the binary engine would, and returns its dependence. */
#ifndef RACETAPE_CUBIN_DESCRIBED_KERNEL_H
#define RACETAPE_CUBIN_DESCRIBED_KERNEL_H

#include "recorder/engines/kernel_tables.h"
#include "tests/cubin/mapped_cubin.h"

static inline uint32_t ignore_table(void *tables, const struct annotation_table *table) {
    (void)tables;
    return table != NULL;
}

static inline struct dependence describe(struct cubin *cubin, struct line_table *lines,
                                         const char *kernel, const struct launch_values *first,
                                         struct variant_source *variants, bool is_from_library) {
    struct dependence dependence = {0};
    struct kept_ptx ptx = {0};
    struct loaded_code code = {cubin,
                               lines,
                               find_pc,
                               cubin,
                               ignore_table,
                               .ptx = &ptx,
                               .dependence = &dependence,
                               variants,
                               first,
                               is_from_library};
    write_binary_kernel(&code, 1, kernel, NULL);
    kept_ptx_release(&ptx);
    return dependence;
}

#endif
