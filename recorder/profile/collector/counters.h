/* A GPU's counters serve one context at a time. CUPTI lets a second one try, and then ends all
 * profiling in its process, so racetape's processes agree among themselves. */
#ifndef RACETAPE_COLLECTOR_COUNTERS_H
#define RACETAPE_COLLECTOR_COUNTERS_H

#include "recorder/profile/collector/cupti.h"

/* A descriptor to close when sampling has ended, or -1 if another context has them. */
int claim_counters(CUcontext context);

#endif
