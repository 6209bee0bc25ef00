/* Describes a kernel in the trace: its sites, those of its callees, and its shared variables. This
 * calls nothing in CUDA, so the tests run it on cubins. */
#ifndef RACETAPE_ENGINES_KERNEL_TABLES_H
#define RACETAPE_ENGINES_KERNEL_TABLES_H

#include "racetape/records.h"
#include "recorder/abi/site_annotations.h"
#include "recorder/code/cubin/cubin.h"
#include "recorder/code/cubin/lines.h"
#include "recorder/code/rewrite/rewrite.h"

struct loaded_code {
    struct cubin *cubin;      /* May be NULL. */
    struct line_table *lines; /* May be NULL. */
    /* Where the driver has put a function; false if it has not. */
    bool (*find_pc)(void *module, const char *function, uint64_t *pc);
    void *module;
    /* Copies a table to where the patches find it, and returns its number, or 0. */
    uint32_t (*keep_table)(void *tables, const struct annotation_table *table);
    void *tables;
};

/* For the binary engine, from machine code. Returns the number of its annotation table, or 0. */
uint32_t write_binary_kernel(const struct loaded_code *code, uint64_t id, const char *name,
                             const char *engine_reason);

/* Writes the kernel's shared variables, and sets their extent in its record. */
void write_shared_memory(const struct cubin *cubin, struct rt_kernel *kernel);

/* For the inline engine, from the module's plan, which also has the steps. */
void write_inline_kernel(const struct plan *plan, const struct cubin *cubin, uint64_t id,
                         const char *name);

#endif
