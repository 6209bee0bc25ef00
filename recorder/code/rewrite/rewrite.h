/* The compiler of the inline engine: it adds recording to a PTX module.
 *
 * The module is parsed and summarised (recorder/code/ptx). Each function is then partitioned
 * into stretches (passes.h), and each instruction that matters gets steps and the code that
 * logs its operands (steps.h). The result is the edited text, which calls the device runtime,
 * and a plan. The plan has the sites and steps that the host writes into the trace, by which a log
 * is decoded. */
#ifndef RACETAPE_REWRITE_REWRITE_H
#define RACETAPE_REWRITE_REWRITE_H

#include "racetape/records.h"
#include "recorder/code/cubin/shared_variables.h"
#include "recorder/code/flow/arena.h"
#include "recorder/code/flow/program.h"

/* What is to be recorded. All zero stands for everything. */
struct rewrite_options {
    /* If set, the kernels that it rejects stay as they are, and the others get a clone. */
    bool (*is_wanted)(const char *kernel);
    uint32_t block_step; /* As in struct rt_launch, and so is only_space. */
    enum rt_space only_space;
    bool shows_waits;     /* Threads send their logs before they wait, and mark their barriers. */
    bool binds_variables; /* The source is an extracted kernel, and they are another module's. */
    bool may_link;        /* The runtime may be left out of the text, as a library. */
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

struct planned_constant_read {
    struct planned_site site; /* With only its key. */
    const char *variable;
    uint64_t offset, size; /* The size is 0 if the place within the variable is not known. */
};

struct dependent_site {
    uint64_t key;
    struct site_dependence dependence;
};

struct function_plan {
    const char *name;
    bool is_kernel;
    bool waits_for_grid, triggers_grid; /* With its callees. */
    uint32_t unrecorded;
    uint32_t kernel_flags, flags_in_callees; /* Of a kernel; the second is for sites. */
    VECTOR(struct planned_constant_read) constant_reads;
    VECTOR(size_t) callees;
    VECTOR(struct planned_site) sites;
    VECTOR(struct rt_step) steps; /* Those of one stretch are in order. */
    /* These two are of a kernel with its callees. */
    struct dependence dependence;
    VECTOR(struct dependent_site) dependent_sites; /* By rising key. */
};

/* Empty unless a kernel's shared variables are merged into one array. */
struct shared_layout {
    VECTOR(struct shared_variable) variables; /* Their offsets count from that array. */
    uint64_t size, alignment;
};

/* All of it lies in its own arena. */
struct plan {
    struct arena arena;
    VECTOR(struct function_plan) functions;
    struct shared_layout shared;
    bool copies_tensors;
    bool sees_clusters; /* Its PTX is for a GPU that has them. */
};

/* Of the variables that a module gets. */
#define ADDED_PREFIX "racetape_"

/* Before the name of a bound variable, for the constant that must get its address. */
#define BINDING_PREFIX "racetape_address_of_"

/* The module gets a constant of this name, for the address of its context's struct device_state. */
#define STATE_VARIABLE "racetape_state"

/* Before the name of a function's uninstrumented clone. */
#define CLONE_PREFIX "racetape_plain_"

struct rewriting {
    const char *source;
    const char *marker; /* The name of a variable by which the module will be known. */
    /* How many registers a kernel had without recording, or 0 if that is not known. */
    unsigned (*registers_of)(void *context, const char *kernel);
    void *context;
    bool may_have_fewer_registers; /* By an option of the driver's compiler. */
    struct rewrite_options options;
    /* Where a kernel's arguments start in their bank of constants, or 0. It may be NULL. */
    unsigned (*start_of_arguments)(void *context, const char *kernel);

    char *text;          /* The caller frees it, and releases the plan's arena. */
    const char *library; /* The PTX that must be linked to it, or NULL. */
    struct plan plan;
    bool has_lines;
    struct escape escape; /* Its reason, after a failure. */
};

/* The PTX of the device runtime, for a module that leaves it out. */
extern const char runtime_library[];

/* False if the module cannot be rewritten. */
bool rewrite_module(struct rewriting *rewriting);

/* The site as the kernel has it, with its pointer and RT_SITE_DECIDING. */
struct rt_site site_in_kernel(const struct function_plan *kernel, const struct planned_site *site);

/* The number that support/places.h gives to the place that reports name. */
uint32_t number_of_place(const struct planned_place *place, uint64_t offset);

#endif
