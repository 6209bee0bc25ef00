/* NVTX's memory extension, by which a pool describes its heaps and the regions in them. */
#ifndef RACETAPE_NVTX_HEAPS_H
#define RACETAPE_NVTX_HEAPS_H

#include "racetape/records.h"

/* The recorder finds this with dlsym. What comes before is no memory of CUDA's, and is dropped. */
void racetape_follow_heaps(void (*write)(struct rt_suballocation record));

#endif
