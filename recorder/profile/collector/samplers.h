/* PC sampling, in the continuous mode, which leaves kernels concurrent. A context has a sampler. */
#ifndef RACETAPE_COLLECTOR_SAMPLERS_H
#define RACETAPE_COLLECTOR_SAMPLERS_H

#include "recorder/profile/collector/cupti.h"

/* The first failure gets a message. */
bool sampler_start(CUcontext context, uint64_t interval_cycles);

/* Adds the samples that CUPTI has decoded to the part, unless another thread is doing so. */
void samplers_drain(void);

/* Whether CUPTI has failed while it sampled, which ends all its work. From then on there are no
 * samplers. It is true once. */
bool samplers_have_failed(void);

/* NULL stands for all. */
void sampler_stop(CUcontext context);

#endif
