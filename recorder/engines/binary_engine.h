#ifndef RACETAPE_ENGINES_BINARY_ENGINE_H
#define RACETAPE_ENGINES_BINARY_ENGINE_H

#include "recorder/code/cubin/cubin.h"
#include "recorder/engines/modules.h"
#include "recorder/transport/nvidia.h"

/* Puts the binary engine's patches into a module, and takes them out. All report a failure. */

/* Once for each context, before its modules. */
bool load_patches(const char *path, CUcontext context);

/* `cubin` may be NULL. */
bool patch_module(CUmodule handle, const struct cubin *cubin);

/* It waits for all kernels of the context. */
bool unpatch_module(CUmodule handle);

/* Takes the patches out of a module whose launches are being left out, since even callbacks that
 * return at once cost tens of times the kernel, and puts them back for a launch that is chosen.
 * All of these are for a thread that has entered the gate, before the driver begins its call. */

/* Only while switching takes a small share of the time. */
void rest_module(struct module *module, enum rt_omission reason);

/* A module stays without patches if the context's kernels do not end. */
void wake_module(struct module *module);
void wake_modules(struct context *context);

/* A graph breaks if a module of its kernels is unpatched. This is for one whose kernels are not
 * known; otherwise, see is_in_graph. */
void stop_switching(void);

/* As gate_close, for what can be done without. end_switch follows true. */
bool begin_optional_switch(struct context *context);
bool begin_switch_if_idle(struct context *context);
void end_switch(void);

#endif
