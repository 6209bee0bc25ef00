#include "recorder/launcher/environment.h"

#include "recorder/launcher/machine.h"
#include "recorder/settings.h"
#include "support/message.h"
#include "support/paths.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

/* Frees `value`. */
static bool set_variable(const char *name, char *value) {
    bool set = value && setenv(name, value, 1) == 0;
    if (!set)
        message("cannot set %s: %s", name, strerror(errno));
    free(value);
    return set;
}

/* The driver says nothing when it cannot load the library, so try that here. */
static bool recorder_loads(void) {
    void *library = dlopen(getenv(INJECTION_VARIABLE), RTLD_NOW | RTLD_LOCAL);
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

bool set_recorder_environment(const struct options *options) {
    char pool[32];
    snprintf(pool, sizeof pool, "%" PRIu64, options->pool_bytes);
    char *sanitizer = find_sanitizer_library();
    return sanitizer && set_variable(SANITIZER_VARIABLE, sanitizer) &&
           set_variable(POOL_VARIABLE, strdup(pool)) &&
           set_variable(ENGINE_VARIABLE, strdup(options->engine)) && set_ptxas(options->engine) &&
           set_variable(INJECTION_VARIABLE, path_beside_program(INJECTED_LIBRARY)) &&
           recorder_loads();
}

bool set_trace_environment(const char *trace) {
    return set_variable(TRACE_VARIABLE, realpath(trace, NULL));
}

void clear_recorder_environment(void) {
    unsetenv(INJECTION_VARIABLE);
}
