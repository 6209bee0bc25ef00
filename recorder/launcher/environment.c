#include "recorder/launcher/launcher.h"

#include "recorder/code/rewrite/probe_tasks.h"
#include "recorder/config/settings.h"
#include "recorder/launcher/machine.h"
#include "support/message.h"
#include "support/paths.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define LARGEST_BUDGET 1e12

/* Without ptxas, the engine "auto" still has the binary one. */
static bool set_toolkit(const char *engine) {
    bool needs_ptxas = strcmp(engine, "inline") == 0;
    char *sanitizer = find_sanitizer_library();
    char *ptxas =
        sanitizer && strcmp(engine, "binary") != 0 ? find_ptxas(sanitizer, needs_ptxas) : NULL;
    bool is_set = sanitizer && (ptxas || !needs_ptxas) &&
                  set_variable(SANITIZER_VARIABLE, sanitizer) &&
                  set_variable(PTXAS_VARIABLE, ptxas);
    free(ptxas);
    free(sanitizer);
    return is_set;
}

/* Each recorded process reads the profile for itself. */
static bool set_budget(const struct options *options) {
    const char *profile = options->budget > 0 ? options->profile : NULL;
    char path[PATH_MAX];
    struct stat info;
    if (profile && !(realpath(profile, path) && stat(path, &info) == 0 && S_ISREG(info.st_mode))) {
        message("--budget needs the profile as a regular file, and %s is none", profile);
        return false;
    }
    return set_variable(PROFILE_VARIABLE, profile ? path : NULL) &&
           set_number(BUDGET_VARIABLE, (uint64_t)(1000 * fmin(options->budget, LARGEST_BUDGET)));
}

static bool set_limits(const struct options *options) {
    return set_budget(options) && set_number(MAX_SIZE_VARIABLE, options->max_bytes) &&
           set_number(KEEP_LAST_VARIABLE, options->keep_last) &&
           set_number(TIMEOUT_VARIABLE, options->timeout_seconds > 0);
}

static bool set_probes(const struct options *options) {
    return set_number(DIGESTS_VARIABLE, options->digests) &&
           set_variable(COMPARE_VARIABLE, options->compared_places) &&
           set_variable(DELAY_VARIABLE, options->delay);
}

/* Probes need each launch's values, and --keep-last would delete the originals. */
static bool has_native_repeats(const struct options *options) {
    return strcmp(options->repeats, "native") == 0 && !options->digests &&
           !options->compared_places && !options->delay && !options->keep_last;
}

static bool attach_to_nvtx(bool is_required) {
    const char *other = getenv(NVTX_VARIABLE);
    if (!other || !*other)
        return set_library(NVTX_VARIABLE, NVTX_LIBRARY, "the recorder");
    if (!is_required)
        return true;
    message("--nvtx-range: another tool is already attached to NVTX (%s=%s), and only one can be. "
            "Run racetape outside that tool, or unset the variable",
            NVTX_VARIABLE, other);
    return false;
}

static bool set_selection(const struct options *options) {
    enum rt_space space = strcmp(options->space, "shared") == 0   ? RT_SPACE_SHARED
                          : strcmp(options->space, "global") == 0 ? RT_SPACE_GLOBAL
                                                                  : RT_SPACE_NONE;
    return set_variable(KERNELS_VARIABLE, options->kernel_names) &&
           set_variable(EXCLUDED_KERNELS_VARIABLE, options->excluded_kernel_names) &&
           set_variable(RANGES_VARIABLE, options->nvtx_ranges) &&
           set_number(AWAITS_PROFILER_VARIABLE, !options->profiles_from_start) &&
           set_number(SKIP_VARIABLE, options->launch_skip) &&
           set_number(COUNT_VARIABLE, options->launch_count) &&
           set_number(PER_KERNEL_VARIABLE, options->launches_per_kernel) &&
           set_number(BLOCK_STEP_VARIABLE, options->sample_blocks) &&
           set_number(REPEATS_VARIABLE, has_native_repeats(options)) &&
           set_number(SPACE_VARIABLE, space) && attach_to_nvtx(options->nvtx_ranges != NULL);
}

static bool append_to(const char *variable, const char *item) {
    const char *earlier = getenv(variable);
    char *list = NULL;
    if (!earlier || !*earlier)
        return set_variable(variable, item);
    if (asprintf(&list, "%s:%s", earlier, item) < 0) {
        message("cannot set %s: %s", variable, strerror(errno));
        return false;
    }
    bool is_set = set_variable(variable, list);
    free(list);
    return is_set;
}

/* LD_PRELOAD is split at spaces too. AddressSanitizer refuses to come after a preloaded library,
 * and the program may replace the default options by which ours allows that. */
static bool preload(void) {
    char *path = path_beside_program(PRELOADED_LIBRARY);
    bool has_space = path && strchr(path, ' ');
    bool is_set = path && append_to("LD_PRELOAD", has_space ? PRELOADED_LIBRARY : path) &&
                  (!has_space || append_to("LD_LIBRARY_PATH", dirname(path))) &&
                  append_to("ASAN_OPTIONS", "verify_asan_link_order=0");
    free(path);
    return is_set;
}

bool set_recorder_environment(const struct options *options) {
    return set_toolkit(options->engine) && set_number(POOL_VARIABLE, options->pool_bytes) &&
           set_variable(ENGINE_VARIABLE, options->engine) &&
           set_number(NO_SOURCE_VARIABLE, options->no_source) &&
           set_number(LEAKS_VARIABLE, options->leaks) && set_probes(options) &&
           set_limits(options) && set_selection(options) &&
           set_library(INJECTION_VARIABLE, INJECTED_LIBRARY, "the recorder") && preload();
}

bool set_trace_environment(const char *trace) {
    char path[PATH_MAX];
    if (realpath(trace, path))
        return set_variable(TRACE_VARIABLE, path);
    message("cannot set " TRACE_VARIABLE ": %s", strerror(errno));
    return false;
}
