/* Describes a kernel of the binary engine in the trace, from its machine code: its sites and those
 * of its callees, and its shared variables. It also makes the kernel's annotation table for the
 * patches. It calls nothing in CUDA, so the tests run it on cubins. */
#ifndef RACETAPE_ENGINES_SITE_TABLES_H
#define RACETAPE_ENGINES_SITE_TABLES_H

#include "racetape/records.h"
#include "recorder/abi/site_annotations.h"
#include "recorder/code/cubin/lines.h"

struct loaded_code {
    struct cubin *cubin;      /* May be NULL. */
    struct line_table *lines; /* May be NULL. */
    /* Where the driver has put a function; false if it has not. */
    bool (*find_pc)(void *module, const char *function, uint64_t *pc);
    void *module;
    /* Copies a table to where the patches find it, and returns its number, or 0. */
    uint32_t (*keep_table)(void *tables, const struct note_table *table);
    void *tables;
};

/* Returns the number of its annotation table, or 0. */
uint32_t write_kernel(const struct loaded_code *code, uint64_t id, const char *name,
                      const char *engine_reason);

/* Writes the kernel's shared variables, and sets their extent in its record. */
void write_shared_memory(const struct cubin *cubin, struct rt_kernel *kernel);

#endif
