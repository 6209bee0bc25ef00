/* write_calls TRACE CALL...: writes a frame of its own, and what the recorder makes of driver calls
 * that succeed. A name that ends in + also has a copy reported, and one in ! an event. The name
 * "tensors" stands for calls that encode tensor maps, whose bits are made up; a number after it
 * adds so many. */
#include "recorder/engines/engine.h"
#include "recorder/intercept/api_calls.h"
#include "recorder/intercept/host_work.h"
#include "recorder/intercept/launch_calls.h"
#include "recorder/output/frames.h"
#include "recorder/output/output.h"
#include "recorder/transport/contexts.h"

#include <stdlib.h>
#include <string.h>

__typeof__(nvidia) nvidia;
_Thread_local struct api_call this_call;

uint64_t context_id(CUcontext handle) {
    return (uintptr_t)handle;
}

uint64_t stack_of_call(void) {
    return 0;
}

void engines_image_loading(const void **image) {
    (void)image;
}

void engines_file_loading(const char **path) {
    (void)path;
}

void launches_configured(const CUlaunchConfig *config) {
    (void)config;
}

static void report(const char *name, const void *parameters, Sanitizer_ApiCallbackSite site) {
    static const CUresult result = CUDA_SUCCESS;
    Sanitizer_CallbackData call = {.callbackSite = site,
                                   .functionName = name,
                                   .functionParams = parameters,
                                   .functionReturnValue = &result};
    driver_call_reported(UINT32_MAX, &call);
}

static CUtensorMap map;

static void encode(struct tiled_encoding encoding, uint64_t bits) {
    map.opaque[1] = bits;
    report("cuTensorMapEncodeTiled", &encoding, SANITIZER_API_EXIT);
}

static void replace_address(uint64_t bits) {
    const void *parameters[] = {&map, (const void *)0x2000};
    report("cuTensorMapReplaceAddress", (const void *)parameters, SANITIZER_API_ENTER);
    map.opaque[1] = bits;
    report("cuTensorMapReplaceAddress", (const void *)parameters, SANITIZER_API_EXIT);
}

/* `others` come between two encodings of the first. */
static void encode_tensor_maps(uint64_t others) {
    const struct tiled_encoding plain = {&map,
                                         CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
                                         2,
                                         (const void *)0x1000,
                                         (const cuuint64_t[]){100, 50},
                                         (const cuuint64_t[]){208},
                                         (const cuuint32_t[]){32, 8},
                                         (const cuuint32_t[]){1, 2},
                                         CU_TENSOR_MAP_INTERLEAVE_NONE,
                                         CU_TENSOR_MAP_SWIZZLE_64B};
    encode(plain, 1);
    for (uint64_t i = 0; i < others; i++)
        encode(plain, 1000 + i);
    encode(plain, 1);
    replace_address(2);
    encode(plain, 1 << 21);

    struct tiled_encoding rare[] = {plain, plain, plain, plain};
    rare[0].interleave = CU_TENSOR_MAP_INTERLEAVE_16B;
    rare[1].type = CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ + 1;
    rare[2].swizzle = CU_TENSOR_MAP_SWIZZLE_128B;
    rare[3].steps = (const cuuint32_t[]){2, 1};
    for (size_t i = 0; i < COUNT_OF(rare); i++)
        encode(rare[i], 3 + i);
    replace_address(100);
}

int main(int argc, char **argv) {
    if (argc < 2 || !output_open(argv[1]))
        return 1;
    write_host_frames((uintptr_t)main + 4, 0);
    for (int i = 2; i < argc; i++) {
        if (strncmp(argv[i], "tensors", strlen("tensors")) == 0)
            encode_tensor_maps(strtoull(argv[i] + strlen("tensors"), NULL, 10));
        CUresult result = CUDA_SUCCESS;
        Sanitizer_CallbackData call = {.callbackSite = SANITIZER_API_ENTER,
                                       .functionName = argv[i],
                                       .functionReturnValue = &result};
        driver_call_reported((Sanitizer_CallbackId)i, &call);
        if (strchr(argv[i], '+'))
            copy_starting(&(Sanitizer_MemcpyData){.size = 8});
        if (strchr(argv[i], '!'))
            event_used(SANITIZER_CBID_EVENTS_RECORD, &(Sanitizer_EventData){0});
        call.callbackSite = SANITIZER_API_EXIT;
        driver_call_reported((Sanitizer_CallbackId)i, &call);
    }
    output_close();
    return 0;
}
