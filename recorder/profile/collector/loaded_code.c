#include "recorder/profile/collector/collector.h"

#include "recorder/code/images/ptx_source.h"
#include "recorder/profile/collector/part.h"
#include "support/message.h"

#include <stdlib.h>
#include <string.h>

/* What the parameters of all these calls start with. */
struct loading {
    void *handle;
    const char *image_or_path;
};

static const CUpti_CallbackId loading_calls[] = {
    CUPTI_DRIVER_TRACE_CBID_cuModuleLoad,      CUPTI_DRIVER_TRACE_CBID_cuLibraryLoadFromFile,
    CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData,  CUPTI_DRIVER_TRACE_CBID_cuModuleLoadDataEx,
    CUPTI_DRIVER_TRACE_CBID_cuLibraryLoadData, CUPTI_DRIVER_TRACE_CBID_cuModuleLoadFatBinary,
};

void save_cubin(const CUpti_ModuleResourceData *module) {
    CUpti_GetCubinCrcParams request = {CUpti_GetCubinCrcParamsSize, module->cubinSize,
                                       module->pCubin};
    if (module->pCubin && cupti.cuptiGetCubinCrc(&request) == CUPTI_SUCCESS)
        part_save_cubin(request.cubinCrc, module->pCubin, module->cubinSize);
}

CUptiResult watch_images(CUpti_SubscriberHandle subscriber) {
    CUptiResult result = CUPTI_SUCCESS;
    for (size_t i = 0; !result && i < COUNT_OF(loading_calls); i++)
        result =
            cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, loading_calls[i]);
    return result;
}

static void add_kernels_with_ptx(const void *image) {
    struct ptx_source source;
    unsigned architecture = 10 * gpu_attribute(0, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                            gpu_attribute(0, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    if (ptx_source_find(image, architecture, &source))
        return;
    size_t length = 0;
    for (const char *at = source.text; (at = next_kernel(at, &length));) {
        char *name = strndup(at, length);
        if (name)
            part_add_kernel_with_ptx(name);
        free(name);
    }
    ptx_source_release(&source);
}

static void add_file(const char *path) {
    char *image = read_image(path);
    if (image)
        add_kernels_with_ptx(image);
    free(image);
}

void image_loading(CUpti_CallbackId call, const void *parameters) {
    struct loading loading;
    memcpy(&loading, parameters, sizeof loading);
    if (!loading.image_or_path)
        return;
    if (call == CUPTI_DRIVER_TRACE_CBID_cuModuleLoad ||
        call == CUPTI_DRIVER_TRACE_CBID_cuLibraryLoadFromFile)
        add_file(loading.image_or_path);
    else
        add_kernels_with_ptx(loading.image_or_path);
}
