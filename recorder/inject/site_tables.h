/* Describes a kernel in the trace: its sites and those of its callees, and its shared variables. */
#ifndef RACETAPE_INJECT_SITE_TABLES_H
#define RACETAPE_INJECT_SITE_TABLES_H

#include "recorder/cubin/lines.h"

struct loaded_code {
    struct cubin *cubin;      /* May be NULL. */
    struct line_table *lines; /* May be NULL. */
    /* Where the driver has put a function; false if it has not. */
    bool (*find_pc)(void *module, const char *function, uint64_t *pc);
    void *module;
};

void write_kernel(const struct loaded_code *code, uint64_t id, const char *name);

#endif
