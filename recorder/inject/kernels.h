/* Describes kernels in the trace as they are launched, for either engine. */
#ifndef RACETAPE_INJECT_KERNELS_H
#define RACETAPE_INJECT_KERNELS_H

#include "recorder/inject/modules.h"

/* Writes what the trace still lacks for a launch of the kernel. */
struct known_kernel describe_kernel(struct kernel *kernel, bool is_recorded);

#endif
