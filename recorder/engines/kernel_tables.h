/* Describes a kernel in the trace: its sites, those of its callees, and its shared variables. This
 * calls nothing in CUDA, so the tests run it on cubins. */
#ifndef RACETAPE_ENGINES_KERNEL_TABLES_H
#define RACETAPE_ENGINES_KERNEL_TABLES_H

#include "racetape/records.h"
#include "recorder/abi/site_annotations.h"
#include "recorder/code/cubin/cubin.h"
#include "recorder/code/cubin/lines.h"
#include "recorder/code/flow/variants.h"
#include "recorder/code/rewrite/rewrite.h"
#include "recorder/engines/kept_ptx.h"

/* Those in a kernel's parameters. */
struct tensor_map_offset {
    uint32_t bytes;
    bool is_indexed; /* It starts an array, of which the kernel may use any. */
};
typedef VECTOR(struct tensor_map_offset) tensor_map_offsets;

struct loaded_code {
    struct cubin *cubin;      /* May be NULL. */
    struct line_table *lines; /* May be NULL. */
    /* Where the driver has put a function; false if it has not. */
    bool (*find_pc)(void *module, const char *function, uint64_t *pc);
    void *module;
    /* Copies a table to where the patches find it, and returns its number, or 0. */
    uint32_t (*keep_table)(void *tables, const struct annotation_table *table);
    void *tables;
    const uint64_t *addresses;       /* Of each symbol that is a variable, or 0. May be NULL. */
    const struct loaded_code *owner; /* That has its variables instead, or NULL. */
    struct kept_ptx *ptx;            /* For the binary engine. */
    tensor_map_offsets *tensor_maps; /* Gets those that the kernel uses, unless it is NULL. */
    struct dependence *dependence;   /* Gets the kernel's, unless it is NULL. */
    /* For the binary engine, which then needs the first. The second may be NULL. */
    struct variant_source *variants;
    const struct launch_values *first_launch;
    bool is_from_library; /* It is a dense routine, and its library has launched it. */
};

/* For the binary engine, from machine code. Returns the number of its annotation table, or 0. */
uint32_t write_binary_kernel(const struct loaded_code *code, uint64_t id, const char *name,
                             const char *engine_reason);

/* Writes the kernel's shared variables, and sets their extent in its record. */
void write_shared_memory(const struct cubin *cubin, struct rt_kernel *kernel);

/* Its context is the struct rt_kernel. */
variable_visitor write_shared_variable;

/* For a rewritten kernel: through which maps its machine code copies. */
void write_tensor_uses(const struct loaded_code *code, const struct rt_kernel *kernel);

/* A site that reads constant memory, and then what it reads of a variable: these bytes, or with a
 * size of 0 any. */
void write_constant_site(struct rt_site site);
void write_constant_read(const struct loaded_code *code, struct rt_site site, size_t symbol,
                         struct rt_constant_read read);

/* For the inline engine, from the module's plan, which also has the steps. */
void write_inline_kernel(const struct loaded_code *code, const struct plan *plan, uint64_t id,
                         const char *name);

#endif
