/* Shared variables as PTX declares them. ptxas places those that a kernel uses in four groups, each
 * in the order of the text: the exported ones, the kernel's own, the module's others, and the
 * dynamic ones. */
#ifndef RACETAPE_CUBIN_SHARED_VARIABLES_H
#define RACETAPE_CUBIN_SHARED_VARIABLES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    DYNAMIC_SHARED_ALIGNMENT = 16, /* At least. */
};

/* A dynamic one has size 0. */
struct shared_variable {
    const char *name;
    size_t name_length;
    uint64_t alignment, size, offset;
};

/* Reads "[.extern] .shared .align 4 .b8 name[512];", whose count may be absent or empty, and
 * nothing else. It leaves the offset as it is. */
bool parse_shared_variable(const char *declaration, struct shared_variable *variable);

bool is_exported_declaration(const char *declaration);

static inline uint64_t align_up(uint64_t value, uint64_t alignment) {
    return (value + alignment - 1) / alignment * alignment;
}

#endif
