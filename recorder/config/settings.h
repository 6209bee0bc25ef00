#ifndef RACETAPE_CONFIG_SETTINGS_H
#define RACETAPE_CONFIG_SETTINGS_H

#include <inttypes.h>

/* What the launcher and the injected library agree on. */

#define TRACE_VARIABLE "RACETAPE_TRACE"
#define POOL_VARIABLE "RACETAPE_POOL_BYTES"
#define SANITIZER_VARIABLE "RACETAPE_SANITIZER"
#define ENGINE_VARIABLE "RACETAPE_ENGINE"       /* "auto", "inline" or "binary" */
#define PTXAS_VARIABLE "RACETAPE_PTXAS"         /* An absolute path. Unset if there is no ptxas. */
#define MAX_SIZE_VARIABLE "RACETAPE_MAX_BYTES"  /* Unset without a limit. */
#define KEEP_LAST_VARIABLE "RACETAPE_KEEP_LAST" /* Set or unset, as are the next three. */
#define TIMEOUT_VARIABLE "RACETAPE_HAS_TIMEOUT"
#define NO_SOURCE_VARIABLE "RACETAPE_NO_SOURCE"
#define RANGES_VARIABLE "RACETAPE_NVTX_RANGE" /* selection/filters.c has its siblings. */
#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"
#define NVTX_VARIABLE "NVTX_INJECTION64_PATH"

/* An empty file in the trace, by which a process tells the launcher that recording failed. It can
 * be made even when the disk has no room for a record that says so. */
#define FAILURE_MARKER ".failed"

#define DRIVER_LIBRARY "libcuda.so.1"
#define INJECTED_LIBRARY "racetape-inject.so"
#define NVTX_LIBRARY "racetape-nvtx.so"
#define PATCHES_FILE "racetape-patches.fatbin"

/* What racetape-profile and its injected library agree on. */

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
