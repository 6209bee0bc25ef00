/* Puts the binary engine's patches into a module, and takes them out. All report a failure. */
#ifndef RACETAPE_INJECT_PATCHING_H
#define RACETAPE_INJECT_PATCHING_H

#include "recorder/code/cubin/cubin.h"
#include "recorder/inject/nvidia.h"

/* Once for each context, before its modules. */
bool load_patches(const char *path, CUcontext context);

/* `cubin` may be NULL. */
bool patch_module(CUmodule handle, const struct cubin *cubin);

/* It waits for all kernels of the context. */
bool unpatch_module(CUmodule handle);

#endif
