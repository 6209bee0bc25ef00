#include "recorder/launcher/machine.h"

#include "recorder/settings.h"
#include "support/message.h"
#include "support/symbols.h"

#include <dlfcn.h>
#include <stdlib.h>

#define NO_GPU_REMEDY "Record on a machine with an NVIDIA GPU; the trace can be analyzed anywhere"

bool no_other_tool_attached(void) {
    static const char *const variables[] = {INJECTION_VARIABLE, "NV_SANITIZER_INJECTION_PORT_BASE"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value) {
            message("another tool is already attached to CUDA (%s=%s), and only one can be. Run "
                    "racetape outside that tool, or unset the variable",
                    variables[i], value);
            return false;
        }
    }
    return true;
}

bool driver_is_installed(void) {
    if (dlopen(DRIVER_LIBRARY, RTLD_LAZY))
        return true;
    message("no GPU: the NVIDIA driver is not installed (%s). " NO_GPU_REMEDY, dlerror());
    return false;
}

bool gpu_is_usable(void) {
    unsetenv(INJECTION_VARIABLE); /* The launcher's own use of the driver is not the program's. */
    int (*initialize)(unsigned) = NULL;
    find_function(dlopen(DRIVER_LIBRARY, RTLD_LAZY), "cuInit", (void *)&initialize);
    int error = initialize ? initialize(0) : -1;
    if (error)
        message("no GPU: the NVIDIA driver finds none that it can use (cuInit gave error %d). "
                "Check nvidia-smi and CUDA_VISIBLE_DEVICES. " NO_GPU_REMEDY,
                error);
    return !error;
}
