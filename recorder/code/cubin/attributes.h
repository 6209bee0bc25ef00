/* What the sections .nv.info tell of a module and its functions. */
#ifndef RACETAPE_CUBIN_ATTRIBUTES_H
#define RACETAPE_CUBIN_ATTRIBUTES_H

#include "recorder/code/cubin/cubin.h"

enum attribute_kind {
    ATTRIBUTE_REGISTER_COUNT = 0x2f,
    ATTRIBUTE_BRANCH_TARGETS = 0x34,
};

struct attribute {
    const char *body;
    size_t size;
};

/* The next of that kind from offset `*at`, which it moves on. `info` may be NULL. */
bool next_attribute(const Elf_Data *info, enum attribute_kind kind, size_t *at,
                    struct attribute *attribute);

/* How many each thread of a kernel has, or 0 if the cubin does not tell. */
unsigned cubin_registers(const struct cubin *cubin, const char *kernel);

#endif
