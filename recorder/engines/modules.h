/* Keeps the loaded modules and their kernels, and gives each its engine. Thread-safe. */
#ifndef RACETAPE_ENGINES_MODULES_H
#define RACETAPE_ENGINES_MODULES_H

#include "recorder/engines/engine.h"

void module_loaded(const Sanitizer_ResourceModuleData *data);
void module_unloading(CUmodule handle);
void visit_modules(void (*visit)(void *module, void *context), void *context);

/* Pointers to kernels stay valid while this does not change. */
uint64_t unloaded_modules(void);

/* NULL if its module could not be set up. Without a name, the driver is asked. */
struct kernel *find_kernel(CUmodule module, CUfunction function, const char *name);

/* Writes what the trace still lacks for a launch of the kernel, and returns the kernel's id. */
uint64_t describe_kernel(struct kernel *kernel, bool is_recorded);

/* For an engine's begin_launch: packets with that tag will come from `senders` threads or warps of
 * each recorded block. */
void expect_packets(struct context *context, const struct rt_launch *launch, uint64_t grid_id,
                    uint64_t tag, uint64_t senders, struct submission *submission);

#endif
