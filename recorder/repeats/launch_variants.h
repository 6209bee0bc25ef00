/* Keeps the variants of a kernel's dependence (recorder/code/flow/variants.h), and finds the one
 * for a launch. Any thread may call these. */
#ifndef RACETAPE_REPEATS_LAUNCH_VARIANTS_H
#define RACETAPE_REPEATS_LAUNCH_VARIANTS_H

#include "recorder/repeats/repeats.h"

/* One that repeats, and lasts as long as the kernel; else NULL, and the kernel's own serves. */
const struct dependence *variant_for(struct repeatable_kernel *kernel, struct launch_inputs launch);

void repeatable_kernel_release(struct repeatable_kernel *kernel);

#endif
