/* What the launcher and the injected library agree on. */
#ifndef RACETAPE_RECORDER_SETTINGS_H
#define RACETAPE_RECORDER_SETTINGS_H

#define TRACE_VARIABLE "RACETAPE_TRACE"
#define POOL_VARIABLE "RACETAPE_POOL_BYTES"
#define SANITIZER_VARIABLE "RACETAPE_SANITIZER"
#define ENGINE_VARIABLE "RACETAPE_ENGINE"       /* "auto", "inline" or "binary" */
#define PTXAS_VARIABLE "RACETAPE_PTXAS"         /* An absolute path. Unset if there is no ptxas. */
#define MAX_SIZE_VARIABLE "RACETAPE_MAX_BYTES"  /* Unset without a limit. */
#define KEEP_LAST_VARIABLE "RACETAPE_KEEP_LAST" /* Set or unset, as are the next three. */
#define TIMEOUT_VARIABLE "RACETAPE_HAS_TIMEOUT"
#define NO_SOURCE_VARIABLE "RACETAPE_NO_SOURCE"
#define DIGESTS_VARIABLE "RACETAPE_DIGESTS"
#define COMPARE_VARIABLE "RACETAPE_COMPARE" /* These two are as in support/places.h. */
#define DELAY_VARIABLE "RACETAPE_DELAY"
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

#endif
