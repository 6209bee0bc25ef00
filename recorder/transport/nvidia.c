#include "recorder/transport/nvidia.h"

#include "recorder/config/settings.h"
#include "recorder/output/output.h"
#include "support/system.h"

#include <dlfcn.h>

struct nvidia nvidia;

static const Sanitizer_CallbackDomain domains[] = {
    SANITIZER_CB_DOMAIN_DRIVER_API,  SANITIZER_CB_DOMAIN_RUNTIME_API, SANITIZER_CB_DOMAIN_RESOURCE,
    SANITIZER_CB_DOMAIN_SYNCHRONIZE, SANITIZER_CB_DOMAIN_GRAPHS,      SANITIZER_CB_DOMAIN_MEMCPY,
    SANITIZER_CB_DOMAIN_MEMSET,      SANITIZER_CB_DOMAIN_EVENTS,
};

static bool bind(void *library, const char *name, void *pointer) {
    bool is_found = find_function(library, name, pointer);
    if (!is_found)
        recording_failed("%s; install a CUDA Toolkit and driver of version 12.9 or later",
                         dlerror());
    return is_found;
}

bool nvidia_load(const char *sanitizer_path) {
    bool bound = true;
#define BIND(name) bound = bound && bind(library, #name, &nvidia.name);
    void *library = dlopen(sanitizer_path, RTLD_NOW | RTLD_LOCAL);
    SANITIZER_FUNCTIONS(BIND)
    library = dlopen(DRIVER_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    DRIVER_FUNCTIONS(BIND)
    return bound;
}

void nvidia_subscribe(Sanitizer_CallbackFunc callback) {
    const char *task = "attach to CUDA";
    Sanitizer_SubscriberHandle subscriber = NULL;
    bool attached = succeeded(nvidia.sanitizerSubscribe(&subscriber, callback, NULL), task);
    for (size_t i = 0; attached && i < COUNT_OF(domains); i++)
        attached = succeeded(nvidia.sanitizerEnableDomain(1, subscriber, domains[i]), task);
    if (attached)
        succeeded(nvidia.sanitizerEnableCallback(1, subscriber, SANITIZER_CB_DOMAIN_LAUNCH,
                                                 SANITIZER_CBID_LAUNCH_BEGIN),
                  task);
}

uint32_t device_attribute(CUdevice device, CUdevice_attribute which) {
    int value = 0;
    nvidia.cuDeviceGetAttribute(&value, which, device);
    return (uint32_t)value;
}

uint32_t architecture_of(CUdevice device) {
    return device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
           device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

static const char *remedy(SanitizerResult result) {
    switch (result) {
    case SANITIZER_ERROR_MAX_LIMIT_REACHED:
        return "; another tool is attached to CUDA, so run the program without it";
    case SANITIZER_ERROR_OUT_OF_MEMORY:
        return "; leave more memory free";
    case SANITIZER_ERROR_INVALID_PARAMETER:
        return "; check that the Sanitizer API is that of CUDA 12.9 or later";
    case SANITIZER_ERROR_NOT_INITIALIZED:
    case SANITIZER_ERROR_NOT_SUPPORTED:
    case SANITIZER_ERROR_NOT_COMPATIBLE:
        return "; detach any profiler or debugger, and check that compute-sanitizer works here";
    default:
        return "";
    }
}

bool succeeded(SanitizerResult result, const char *task) {
    if (result == SANITIZER_SUCCESS)
        return true;
    const char *name = "unknown error";
    nvidia.sanitizerGetResultString(result, &name);
    recording_failed("cannot %s: %s%s", task, name, remedy(result));
    return false;
}
