/* A deferred module is one that has PTX, but is loaded as it is. Each of its kernels is extracted,
 * rewritten and compiled only when it is first launched, so those that never run cost nothing, and
 * one that cannot be rewritten does not affect the others. Any thread may call these. */
#ifndef RACETAPE_ENGINES_DEFERRED_MODULES_H
#define RACETAPE_ENGINES_DEFERRED_MODULES_H

#include "recorder/code/images/ptx_source.h"

/* It lasts as long as the process. */
struct deferred_module;

/* Takes over the source. */
void defer_module(struct module_source *source);

/* NULL unless this is the cubin of one. */
struct deferred_module *find_deferred_module(const void *cubin, size_t size);

struct compiled_kernel {
    const void *cubin; /* Or NULL, and then the next tells why. Both last. */
    size_t cubin_size;
    const char *refusal;
};

/* While it waits for that kernel, other processors compile those that follow it in the PTX. */
struct compiled_kernel compile_kernel(struct deferred_module *module, const char *name);

#endif
