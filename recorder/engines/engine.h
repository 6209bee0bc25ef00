/* An engine makes kernels send their events to the pool. There are two. The inline engine rewrites
 * a module's PTX before the driver loads it. The binary engine has the Sanitizer API patch machine
 * code. This is all that recorder/intercept sees of either.
 *
 * Each kernel names its engine, and all that concerns a launch goes through that pointer. A kernel
 * gets its module's engine (modules.c). One of a deferred module has the binary engine, but a
 * launch may get its extracted form instead, which has the inline engine.
 *
 * A launch meets its engine twice. When the program asks for it, its code can still be changed, and
 * the engine provides code that records or code that runs natively, whatever the reason for that
 * is. When the launch begins, the engine describes the kernel and tells the drain what packets to
 * expect. */
#ifndef RACETAPE_ENGINES_ENGINE_H
#define RACETAPE_ENGINES_ENGINE_H

#include "recorder/engines/deferred_modules.h"
#include "recorder/engines/handles.h"
#include "recorder/engines/kernel_tables.h"
#include "recorder/engines/stand_ins.h"
#include "recorder/repeats/launch_variants.h"
#include "recorder/transport/contexts.h"

/* It lasts until the driver unloads it, and so do its kernels. */
struct module {
    CUmodule handle;
    struct context *context;
    struct cubin *cubin; /* NULL if it cannot be read. */
    uint64_t *addresses; /* Of the variables among its symbols. */
    const struct engine *engine;
    struct handles kernels;
    atomic_bool is_in_graph; /* Then its code must stay as it is. */
    bool has_managed_variables;
    bool ignores_clusters;    /* Its code cannot tell that it runs in a cluster. */
    pthread_mutex_t lock;     /* Held while one of its kernels is added or described. */
    struct line_table *lines; /* These two are guarded by the lock. */
    bool has_opened_lines;
    struct deferred_module *deferred; /* Or NULL. */
    const struct module *owner;       /* Of an extracted kernel, the module with its variables. */
    VECTOR(CUmodule) second_modules;  /* It changes only with the code. */

    const struct plan *plan; /* The inline engine's: what it has made of the PTX. */
    struct {
        atomic_bool is_patchable;
        _Atomic(enum rt_omission) unpatched_for; /* RT_RECORDED while it has its patches. */
        struct kept_ptx ptx;                     /* Guarded by the lock. */
        CUmodule copy; /* A second load, without patches. It changes only with the code. */
    } binary;
};

struct kernel {
    CUfunction handle;
    struct module *module;
    const struct engine *engine;
    struct named_kernel *named;
    uint64_t id; /* 0 until the trace has its name. These two are guarded by the module's lock. */
    atomic_bool has_sites;
    /* cuBLAS, cuDNN or PyTorch has made its first recorded launch. Known only with repeats. */
    atomic_bool is_from_library;
    /* These two no longer change once the kernel has its sites. */
    tensor_map_offsets tensor_map_offsets;
    struct repeatable_kernel repeatable;
    const struct launch_values *first_launch; /* Only while its sites are written. */

    struct stand_in native; /* Its clone, or itself in the copy of its module. */
    atomic_flag was_preloaded;
    struct {
        struct stand_in function;
        _Atomic(struct kernel *) kernel;
        _Atomic(const char *) refusal;            /* Then there will be none. */
        _Atomic(struct deferred_kernel *) source; /* From its first launch on. */
        atomic_bool is_plain;
    } extracted;
    struct {
        _Atomic(enum {COPY_UNTRIED, COPY_POSSIBLE, COPY_IMPOSSIBLE}) copy;
        atomic_uint_fast64_t first_pc;
        atomic_uint table; /* The number of its annotation table. */
    } binary;
    char name[];
};

/* What one API call launches: a kernel, or all those of a graph. */
struct submission {
    uint32_t serial;
    bool has_recorded_patches; /* In a launch so far. */
    struct context *context;   /* With the tag, its last launch, if that is in flight. */
    uint64_t tag;
};

struct engine {
    enum rt_engine id;
    const char *variable_prefix; /* Of the variables that it adds to a module, or NULL. */

    /* Within the driver's callbacks. False after reporting a failure, which one to bind a variable
     * is not. The second may be NULL. */
    bool (*load_module)(struct module *module);
    void (*unload_module)(struct module *module);

    /* On entry to a launch call, with the quiescence lock. The second returns the function that the
     * call is to launch in place of its own, or NULL; for a repeat its reason is RT_RECORDED.
     * Either may fail to change the code. */
    void (*provide_recording_code)(struct kernel *kernel);
    CUfunction (*provide_native_code)(struct kernel *kernel, enum rt_omission reason);

    /* The rest are called in this order for a launch that begins. */

    /* Whether the launched function is the kernel, or what provide_native_code gave for it. */
    bool (*is_launched)(const struct kernel *kernel, const Sanitizer_LaunchData *data);

    /* `chosen`, unless that is RT_RECORDED and the kernel's present code cannot record. */
    enum rt_omission (*final_omission)(const struct kernel *kernel, enum rt_omission chosen);

    /* With the module's lock. If `needs_sites`, it writes the kernel's tables and record. */
    void (*describe_kernel)(struct kernel *kernel, bool needs_sites);

    /* Likewise, for a repeatable kernel: it adds the steps that the watch needs. False if memory
     * runs out. May be NULL. */
    bool (*add_watched_stores)(const struct kernel *kernel, struct store_watch *watch);

    /* After the launch's record is written. */
    void (*begin_launch)(const struct kernel *kernel, const struct rt_launch *launch,
                         const Sanitizer_LaunchData *data, struct submission *submission);
};

extern const struct engine inline_engine, binary_engine;

/* These events concern no single kernel. The one engine that acts on each defines its function. */

void engines_context_starting(void);

/* Before a context is set up. False after reporting a failure. */
bool engines_prepare_context(CUcontext context, const char *patches_path);

/* The first argument is the parameter of a call that is about to load a module, and may be
 * replaced. `jit_options` are the call's, as ptxas would take them. */
void engines_image_loading(const void **image, const char *jit_options);
void engines_file_loading(const char **path);

/* The present call may launch any kernel of the context. It holds the quiescence lock. */
void engines_expect_any_launch(struct context *context);

/* A graph has got kernels that are not identified, so all code must stay as it is. */
void engines_freeze_code(void);

/* The program has set an attribute of some kernel. */
void engines_attributes_changed(void);

/* modules.c keeps the loaded modules and their kernels, and gives each its engine. Thread-safe. */
bool add_module(const Sanitizer_ResourceModuleData *data, const struct module *owner);
void module_unloading(CUmodule handle);
void visit_modules(void (*visit)(void *module, void *context), void *context);

/* Whether some module has code that changes a graph's nodes, which the host does not see. */
bool may_update_graphs_on_gpu(void);

/* Pointers to kernels stay valid while this does not change. */
uint64_t unloaded_modules(void);

/* NULL if its module could not be set up. Without a name, the driver is asked. */
struct kernel *find_kernel(CUmodule module, CUfunction function, const char *name);

/* These two are called on entry to a launch call. They return the kernel itself or its extracted
 * form, which they may compile and load. With `may_serve`, the first leaves a plain kernel to the
 * binary engine. If the launch would then run with patches, the second weighs what that costs. */
struct kernel *kernel_to_launch(struct kernel *kernel, const struct launch_shape *shape,
                                bool is_cooperative, bool may_serve);
struct kernel *cheaper_kernel(struct kernel *kernel, const struct launch_shape *shape);

/* For the binary engine's begin_launch, if the launch runs with patches. */
void count_served_launch(const struct kernel *kernel, const struct rt_launch *launch,
                         const struct submission *submission);

/* Writes what the trace still lacks for a launch of the kernel, and returns the kernel's id. */
uint64_t describe_kernel(struct kernel *kernel, bool is_recorded,
                         const struct launch_values *launch);

/* For an engine's describe_kernel: what both need of a kernel's code. */
struct loaded_code code_of_kernel(struct kernel *kernel, bool needs_lines);

static inline bool needs_packets(const struct rt_launch *launch) {
    return !launch->omission && !launch->original;
}

/* For an engine's begin_launch: packets with that tag will come from `senders` threads or warps of
 * each recorded block. */
void expect_packets(struct context *context, const struct rt_launch *launch, uint64_t grid_id,
                    uint64_t tag, uint64_t senders, struct submission *submission);

#endif
