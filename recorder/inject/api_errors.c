#include "recorder/inject/api_errors.h"

#include "recorder/inject/nvidia.h"
#include "recorder/inject/output.h"
#include "recorder/inject/stacks.h"

#include <string.h>

static const struct {
    int code;
    const char *name;
} runtime_errors[] = {
#include "runtime_errors.inc"
};

static const char *error_name(enum rt_api api, int code) {
    const char *name = NULL;
    for (size_t i = 0; api == RT_API_RUNTIME && !name && i < COUNT_OF(runtime_errors); i++)
        if (runtime_errors[i].code == code)
            name = runtime_errors[i].name;
    if (!name)
        nvidia.cuGetErrorName((CUresult)code, &name);
    return name;
}

bool returns_status(const char *function) {
    return !strstr(function, "GetErrorString") && !strstr(function, "GetErrorName") &&
           !strstr(function, "CreateChannelDesc");
}

void write_if_failed(enum rt_api api, const char *function, int code) {
    /* Programs poll for readiness by the million. */
    if (code == 0 || code == CUDA_ERROR_NOT_READY || !returns_status(function))
        return;
    struct rt_api_error error = {api, function, (uint32_t)code, error_name(api, code),
                                 capture_stack()};
    output_record(&(struct rt_record){RT_RECORD_API_ERROR, .api_error = error});
}
