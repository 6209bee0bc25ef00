/* What racetape-profile and its injected library agree on. */
#ifndef RACETAPE_PROFILE_SETTINGS_H
#define RACETAPE_PROFILE_SETTINGS_H

#include <inttypes.h>

/* A directory, in which each process keeps a profile of its own up to date, and saves its cubins.
 */
#define PARTS_VARIABLE "RACETAPE_PROFILE_PARTS"
#define PART_SUFFIX ".part"
#define CUBIN_SUFFIX ".cubin"
#define CUBIN_PATH "%s/%016" PRIx64 CUBIN_SUFFIX

#define INTERVAL_VARIABLE "RACETAPE_INTERVAL_CYCLES" /* A power of two, or 0 for no samples. */
#define CUPTI_VARIABLE "RACETAPE_CUPTI"

#define COLLECTOR_LIBRARY "racetape-collect.so"

#endif
