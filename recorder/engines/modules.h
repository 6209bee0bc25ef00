#ifndef RACETAPE_ENGINES_MODULES_H
#define RACETAPE_ENGINES_MODULES_H

#include "recorder/code/rewrite/rewrite.h"
#include "recorder/engines/handles.h"
#include "recorder/engines/site_tables.h"
#include "recorder/transport/contexts.h"

/* Patches or connects each module as it loads, and keeps its kernels. */

/* Both start with the handle by which their trees are sorted, and last until the module unloads. */
struct module {
    CUmodule handle;
    struct context *context;
    const struct plan *plan; /* If it is rewritten. */
    atomic_bool is_wanted;   /* Otherwise it is never patched. */
    /* Why a module of the binary engine has no patches now, or RT_RECORDED. See switching.h. */
    _Atomic(enum rt_omission) rest;
    atomic_bool is_in_graph;
    pthread_mutex_t lock; /* Guards the rest, and what is known of its kernels. */
    struct loaded_code code;
    struct handles kernels;
    bool has_opened_lines;
};

struct known_kernel {
    uint64_t id; /* 0 until the trace has its name. */
    uint64_t first_pc;
    uint32_t table;
    bool has_sites;
};

struct kernel {
    CUfunction handle;
    struct module *module;
    struct named_kernel *named;
    struct known_kernel known;
    _Atomic(CUfunction) twin; /* These three belong to twins.c. */
    atomic_flag has_prepared_twin;
    atomic_uint_fast64_t twin_settings;
    char name[];
};

void module_loaded(const Sanitizer_ResourceModuleData *data);
void module_unloading(CUmodule handle);
void visit_modules(void (*visit)(void *module, void *context), void *context);

/* Pointers to kernels stay valid while this does not change. */
uint64_t unloaded_modules(void);

/* NULL if its module could not be set up. Without a name, the driver is asked. */
struct kernel *find_kernel(CUmodule module, CUfunction function, const char *name);

/* Describes kernels in the trace as they are launched, for either engine. */

/* Writes what the trace still lacks for a launch of the kernel. */
struct known_kernel describe_kernel(struct kernel *kernel, bool is_recorded);

#endif
