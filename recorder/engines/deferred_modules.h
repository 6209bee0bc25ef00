/* A deferred module is one that has PTX, but is loaded as it is. Each of its kernels is extracted,
 * rewritten and compiled only on demand, by a thread of its own. So those that never run cost
 * nothing, and one that cannot be rewritten does not affect the others. Any thread may call these.
 */
#ifndef RACETAPE_ENGINES_DEFERRED_MODULES_H
#define RACETAPE_ENGINES_DEFERRED_MODULES_H

#include "recorder/code/images/ptx_source.h"
#include "recorder/code/rewrite/plain_kernels.h"
#include "recorder/transport/in_flight.h"

/* It lasts as long as the process, and so do its kernels. */
struct deferred_module;

/* Takes over the source. */
void defer_module(struct module_source *source);

/* NULL unless this is the cubin of one. */
struct deferred_module *find_deferred_module(const void *cubin, size_t size);

struct deferred_kernel {
    struct deferred_module *module;
    struct plain_kernel ptx;
    size_t code_bytes;                    /* Of its PTX. */
    struct launch_times times;            /* Of its launches under the binary engine. */
    atomic_uint_fast64_t unmeasured_size; /* Of those that had patches, but were not recorded. */

    /* Changes under the module's lock. */
    _Atomic(enum {NOT_EXTRACTED, EXTRACTED, COMPILING, COMPILED}) state;
    struct ptx_source source; /* It borrows the module's cubin. */
    const void *cubin;        /* Once it is compiled. If NULL, the refusal tells why. */
    size_t cubin_size;
    const char *refusal;
    char name[];
};

/* NULL if memory runs out. */
struct deferred_kernel *find_deferred_kernel(struct deferred_module *module, const char *name);

/* A guess. */
double seconds_to_compile(const struct deferred_kernel *kernel);

void start_compiling(struct deferred_kernel *kernel);

/* Starts it if need be. Other processors then compile the kernels that follow it in the PTX. */
void await_compiled(struct deferred_kernel *kernel);

#endif
