/* Patches each module as it loads, and describes its kernels as they are first launched. */
#ifndef RACETAPE_INJECT_MODULES_H
#define RACETAPE_INJECT_MODULES_H

#include "recorder/inject/nvidia.h"

void module_loaded(const Sanitizer_ResourceModuleData *data);
void module_unloading(CUmodule handle);

/* The id of the launched kernel, or 0 if its module is not patched. */
uint64_t kernel_id(const Sanitizer_LaunchData *launch);

#endif
