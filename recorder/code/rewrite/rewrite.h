/* Adds recording to a PTX module. */
#ifndef RACETAPE_REWRITE_REWRITE_H
#define RACETAPE_REWRITE_REWRITE_H

#include "racetape/records.h"
#include "recorder/code/ptx/arena.h"

struct wishes {
    /* If set, the kernels that it turns down stay as they are, and the others get a plain twin. */
    bool (*is_wanted)(const char *kernel);
    uint32_t block_step; /* As in struct rt_launch, and so is only_space. */
    enum rt_space only_space;
    bool shows_waits; /* Threads send their logs before they wait, and mark their barriers. */
};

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

/* The module gets a variable of this name, for the address of its context's struct device_state. */
#define STATE_VARIABLE "racetape_state"

/* Before the name of a function's copy without recording. */
#define PLAIN_PREFIX "racetape_plain_"

struct rewriting {
    const char *source;
    const char *marker; /* The name of a variable by which the module will be known. */
    /* How many a kernel had without recording, or 0 if that is not known. */
    unsigned (*registers_of)(void *context, const char *kernel);
    void *context;
    bool may_have_fewer_registers; /* By an option of the driver's compiler. */
    struct wishes wishes;

    char *text; /* The caller frees it, and releases the plan's arena. */
    struct plan plan;
    bool has_lines;
    struct escape escape; /* Its reason, after a failure. */
};

bool rewrite_module(struct rewriting *rewriting);

/* As support/places.h has it. */
uint32_t number_of_place(const struct planned_place *place, uint64_t offset);

#endif
