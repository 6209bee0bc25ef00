/* The times of kernels, also of concurrent ones and those of graphs. */
#ifndef RACETAPE_COLLECTOR_ACTIVITY_H
#define RACETAPE_COLLECTOR_ACTIVITY_H

#include "recorder/profile/collector/cupti.h"

CUptiResult activity_start(void);

/* Adds what has ended to the part. Only the last call gets all. */
void activity_flush(bool is_last);

#endif
