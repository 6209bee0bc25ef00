#include "recorder/profile/collector/cupti.h"

#include "recorder/config/settings.h"
#include "support/message.h"
#include "support/paths.h"
#include "support/system.h"

#include <dlfcn.h>
#include <stdlib.h>

struct cupti cupti;

static bool look_up(void *library, const char *name, void *pointer) {
    bool is_found = find_function(library, name, pointer);
    if (!is_found)
        message("cannot profile: %s. Install the CUDA Toolkit's CUPTI", dlerror());
    return is_found;
}

/* PyTorch brings a CUPTI of its own, and a process has room for one. */
static void *open_cupti(const char *path) {
    void *library = dlopen(CUPTI_LIBRARY, RTLD_NOW | RTLD_NOLOAD);
    if (library)
        return library;
    /* CUPTI asks for this by name, and its directory is seldom one that the loader searches. */
    char *companion = path_beside(path, "libnvperf_host.so");
    if (companion)
        dlopen(companion, RTLD_LAZY | RTLD_LOCAL);
    free(companion);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

bool cupti_load(const char *path) {
    bool is_found = true;
#define LOOK_UP(name) is_found = is_found && look_up(library, #name, &cupti.name);
    void *library = dlopen(DRIVER_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    LOOK_UP(cuDeviceGetAttribute)
    library = open_cupti(path);
    CUPTI_FUNCTIONS(LOOK_UP)
    return is_found;
}

const char *cupti_error_name(CUptiResult result) {
    const char *name = NULL;
    cupti.cuptiGetResultString(result, &name);
    return name ? name : "an unknown error";
}

unsigned gpu_attribute(uint32_t gpu, CUdevice_attribute which) {
    int value = 0;
    cupti.cuDeviceGetAttribute(&value, which, (CUdevice)gpu);
    return (unsigned)value;
}
