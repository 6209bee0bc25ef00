/* Patches or connects each module as it loads, and describes its kernels as they are first
 * launched. */
#ifndef RACETAPE_INJECT_MODULES_H
#define RACETAPE_INJECT_MODULES_H

#include "recorder/inject/nvidia.h"

void module_loaded(const Sanitizer_ResourceModuleData *data);
void module_unloading(CUmodule handle);

struct known_kernel {
    uint64_t id; /* 0 if its module is not patched. */
    uint64_t first_pc;
    uint32_t table;
    bool is_inline;
};

struct known_kernel launched_kernel(const Sanitizer_LaunchData *launch);

#endif
