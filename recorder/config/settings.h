/* The environment variables by which a launcher configures the library that it injects, and the
 * names of the files that both must find. The launcher has checked all values. A variable is unset
 * if its number would be 0, or its option was not given. The probes have their variables in
 * code/rewrite/probe_tasks.h. */
#ifndef RACETAPE_CONFIG_SETTINGS_H
#define RACETAPE_CONFIG_SETTINGS_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>

/* For racetape record. */
#define TRACE_VARIABLE "RACETAPE_TRACE"
#define LAUNCHER_VARIABLE "RACETAPE_LAUNCHER" /* The name of its run part. */
#define RUN_VARIABLE "RACETAPE_RUN"           /* The number by which chunks name their run. */
#define POOL_VARIABLE "RACETAPE_POOL_BYTES"
#define SANITIZER_VARIABLE "RACETAPE_SANITIZER"
#define ENGINE_VARIABLE "RACETAPE_ENGINE"   /* "auto", "inline" or "binary" */
#define PTXAS_VARIABLE "RACETAPE_PTXAS"     /* An absolute path. Unset if there is no ptxas. */
#define PROFILE_VARIABLE "RACETAPE_PROFILE" /* An absolute path. */
#define BUDGET_VARIABLE "RACETAPE_BUDGET_PERMILLE"
#define MAX_SIZE_VARIABLE "RACETAPE_MAX_BYTES"
#define KEEP_LAST_VARIABLE "RACETAPE_KEEP_LAST"
#define TIMEOUT_VARIABLE "RACETAPE_HAS_TIMEOUT"
#define NO_SOURCE_VARIABLE "RACETAPE_NO_SOURCE"
#define LEAKS_VARIABLE "RACETAPE_LEAKS"
#define REPEATS_VARIABLE "RACETAPE_NATIVE_REPEATS"
#define KERNELS_VARIABLE "RACETAPE_KERNEL_NAME" /* These three have a pattern on each line. */
#define EXCLUDED_KERNELS_VARIABLE "RACETAPE_KERNEL_NAME_EXCLUDE"
#define RANGES_VARIABLE "RACETAPE_NVTX_RANGE"
#define AWAITS_PROFILER_VARIABLE "RACETAPE_AWAITS_PROFILER"
#define SKIP_VARIABLE "RACETAPE_LAUNCH_SKIP"
#define COUNT_VARIABLE "RACETAPE_LAUNCH_COUNT"
#define PER_KERNEL_VARIABLE "RACETAPE_LAUNCHES_PER_KERNEL"
#define BLOCK_STEP_VARIABLE "RACETAPE_SAMPLE_BLOCKS"
#define SPACE_VARIABLE "RACETAPE_SPACE" /* enum rt_space */
#define INJECTED_LIBRARY "racetape-inject.so"
#define NVTX_LIBRARY "racetape-nvtx.so"
#define PRELOADED_LIBRARY "racetape-preload.so"
#define PATCHES_FILE "racetape-patches.fatbin"

/* For racetape profile. The parts are a directory, in which each process keeps a profile of its own
 * up to date, and saves its cubins. */
#define PARTS_VARIABLE "RACETAPE_PROFILE_PARTS"
#define PART_SUFFIX ".part"
#define CUBIN_SUFFIX ".cubin"
#define CUBIN_PATH "%s/%016" PRIx64 CUBIN_SUFFIX
#define INTERVAL_VARIABLE "RACETAPE_INTERVAL_CYCLES" /* A power of two. */
#define CUPTI_VARIABLE "RACETAPE_CUPTI"
#define COLLECTOR_LIBRARY "racetape-collect.so"

/* NVIDIA's names. */
#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"
#define NVTX_VARIABLE "NVTX_INJECTION64_PATH"
#define DRIVER_LIBRARY "libcuda.so.1"

/* An empty file by which a process tells its launcher that it has failed. It can be made even when
 * the disk has no room for a record that says so. */
#define FAILURE_MARKER ".failed"

static inline uint64_t number_setting(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : 0;
}

/* Then the engines must show where threads wait, at some cost. */
static inline bool has_timeout(void) {
    return getenv(TIMEOUT_VARIABLE);
}

#endif
