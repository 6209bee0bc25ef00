/* The three things that the collector asks CUPTI for, and adds to the part. */
#ifndef RACETAPE_COLLECTOR_COLLECTOR_H
#define RACETAPE_COLLECTOR_COLLECTOR_H

#include "recorder/profile/collector/cupti.h"

/* The times of kernels, also of concurrent ones and those of graphs. */
CUptiResult activity_start(void);

/* Adds what has ended to the part. Only the last call gets all. */
void activity_flush(bool is_last);

/* PC sampling, in the continuous mode, which leaves kernels concurrent. Each context has a sampler.
 * The first failure to start one gets a message. */
bool sampler_start(CUcontext context, uint64_t interval_cycles);

/* Adds the samples that CUPTI has decoded to the part, unless another thread is doing so. */
void samplers_drain(void);

/* Whether CUPTI has failed while it sampled, which ends all its work. From then on there are no
 * samplers. It is true once. */
bool samplers_have_failed(void);

/* NULL stands for all. */
void sampler_stop(CUcontext context);

/* What the estimates need of the program's code: its cubins, and which kernels come with PTX. */
void save_cubin(const CUpti_ModuleResourceData *module);

/* Asks for the callbacks that image_loading takes. */
CUptiResult watch_images(CUpti_SubscriberHandle subscriber);
void image_loading(CUpti_CallbackId call, const void *parameters);

#endif
