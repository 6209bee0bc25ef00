#include "recorder/launcher/environment.h"

#include "recorder/code/rewrite/probe_tasks.h"
#include "recorder/config/budget/budget.h"
#include "recorder/config/settings.h"
#include "recorder/launcher/machine.h"
#include "support/message.h"
#include "support/paths.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Frees `value`. */
static bool set_variable(const char *name, char *value) {
    bool set = value && setenv(name, value, 1) == 0;
    if (!set)
        message("cannot set %s: %s", name, strerror(errno));
    free(value);
    return set;
}

/* The driver and NVTX say nothing when they cannot load a library, so try that here. */
static bool set_library(const char *variable, const char *name) {
    if (!set_variable(variable, path_beside_program(name)))
        return false;
    void *library = dlopen(getenv(variable), RTLD_NOW | RTLD_LOCAL);
    if (!library)
        message("cannot load the recorder: %s. Install what is missing, or reinstall racetape",
                dlerror());
    return library != NULL;
}

/* Without ptxas, the engine "auto" still has the binary one. */
static bool set_ptxas(const char *engine) {
    bool is_required = strcmp(engine, "inline") == 0;
    char *ptxas =
        strcmp(engine, "binary") == 0 ? NULL : find_ptxas(getenv(SANITIZER_VARIABLE), is_required);
    if (ptxas)
        return set_variable(PTXAS_VARIABLE, ptxas);
    unsetenv(PTXAS_VARIABLE);
    return !is_required;
}

/* What an earlier run left in the environment must not narrow this one. */
static bool set_or_unset(const char *name, const char *value) {
    return value ? set_variable(name, strdup(value)) : unsetenv(name) == 0;
}

static bool set_bytes(const char *name, uint64_t bytes) {
    char text[32];
    snprintf(text, sizeof text, "%" PRIu64, bytes);
    return set_or_unset(name, bytes ? text : NULL);
}

static bool set_limits(const struct options *options) {
    if (!options->profile) { /* Otherwise budget_plan_export sets them. */
        unsetenv(PROFILE_VARIABLE);
        unsetenv(BUDGET_VARIABLE);
    }
    return set_bytes(MAX_SIZE_VARIABLE, options->max_bytes) &&
           set_or_unset(KEEP_LAST_VARIABLE, options->keep_last ? "1" : NULL) &&
           set_or_unset(TIMEOUT_VARIABLE, options->timeout_seconds > 0 ? "1" : NULL);
}

static bool set_probes(const struct options *options) {
    return set_or_unset(DIGESTS_VARIABLE, options->digests ? "1" : NULL) &&
           set_or_unset(COMPARE_VARIABLE, options->compared_places) &&
           set_or_unset(DELAY_VARIABLE, options->delay);
}

static bool attach_to_nvtx(void) {
    const char *other = getenv(NVTX_VARIABLE);
    if (!other || !*other)
        return set_library(NVTX_VARIABLE, NVTX_LIBRARY);
    message("--nvtx-range: another tool is already attached to NVTX (%s=%s), and only one can be. "
            "Run racetape outside that tool, or unset the variable",
            NVTX_VARIABLE, other);
    return false;
}

static bool set_selection(const struct selection_request *request) {
    for (enum filter_kind kind = 0; kind < FILTER_KINDS; kind++)
        if (!set_or_unset(filter_options[kind].variable, request->values[kind]))
            return false;
    return !request->values[FILTER_NVTX_RANGE] || attach_to_nvtx();
}

bool set_recorder_environment(const struct options *options,
                              const struct selection_request *filters) {
    char *sanitizer = find_sanitizer_library();
    return sanitizer && set_variable(SANITIZER_VARIABLE, sanitizer) &&
           set_bytes(POOL_VARIABLE, options->pool_bytes) &&
           set_variable(ENGINE_VARIABLE, strdup(options->engine)) && set_ptxas(options->engine) &&
           set_or_unset(NO_SOURCE_VARIABLE, options->no_source ? "1" : NULL) &&
           set_probes(options) && set_limits(options) && set_selection(filters) &&
           set_library(INJECTION_VARIABLE, INJECTED_LIBRARY);
}

bool set_trace_environment(const char *trace) {
    return set_variable(TRACE_VARIABLE, realpath(trace, NULL));
}
