/* A stand-in is a function that a launch call gets in place of the program's: a kernel's clone, the
 * kernel in a second load of its module, or the kernel as it was extracted and rewritten. */
#ifndef RACETAPE_ENGINES_STAND_INS_H
#define RACETAPE_ENGINES_STAND_INS_H

#include "recorder/transport/contexts.h"

#include <stdatomic.h>

struct stand_in {
    _Atomic(CUfunction) handle; /* NULL until it is loaded. */
    atomic_uint_fast64_t attributes_version;
};

/* Its function, which now has the attributes of `model`. NULL if it has none, or refuses those. */
CUfunction stand_in_for(struct stand_in *stand_in, CUfunction model);

/* The next two may wait for running kernels, so they are called during a change of code. */

void load_stand_in(struct stand_in *stand_in, CUfunction model, CUmodule module, const char *name);

struct module;

/* Loads a module that lasts as long as its owner, and of which no callback tells. Its cubin must
 * last as long. NULL after a failure. */
CUmodule load_second_module(struct module *owner, const void *cubin);

/* Within the driver's callback, where they cannot be unloaded yet. */
void abandon_second_modules(struct module *owner);

#endif
