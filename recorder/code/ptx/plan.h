/* What the host must know of a rewritten module, to describe its kernels in the trace. */
#ifndef RACETAPE_PTX_PLAN_H
#define RACETAPE_PTX_PLAN_H

#include "racetape/records.h"
#include "recorder/code/ptx/arena.h"

struct planned_place {
    const char *function, *file; /* Either may be NULL. */
    uint64_t file_size, line;
    const struct planned_place *caller; /* Where it is inlined. */
};

struct planned_site {
    struct rt_site site;               /* Without its kernel and frame. */
    uint64_t offset;                   /* The number of its statement in the function. */
    const struct planned_place *place; /* May be NULL. */
};

struct function_plan {
    const char *name;
    bool is_kernel;
    bool waits_for_grid, triggers_grid;
    uint32_t unrecorded;
    LIST(size_t) callees;
    LIST(struct planned_site) sites;
    LIST(struct rt_step) steps; /* Those of one stretch are in order. */
};

/* It owns its arena. */
struct plan {
    struct arena arena;
    LIST(struct function_plan) functions;
    bool sees_clusters; /* Its PTX is for a GPU that has them. */
};

#endif
