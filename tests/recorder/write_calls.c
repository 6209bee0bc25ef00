/* write_calls TRACE CALL...: writes a frame of its own, and what the recorder makes of driver calls
 * that succeed, with parameters that suit their names. A name that ends in + also has a copy
 * reported, and one in ! an event. The name "tensors" stands for calls that encode tensor maps,
 * whose bits are made up; a number after it adds so many. "capture" and "synchronous" set the mock.
 *
 * write_calls --unknown CALL...: prints those that the recorder has no rule for. */
#include "recorder/intercept/host_work.h"
#include "recorder/intercept/launch_calls.h"
#include "recorder/output/frames.h"
#include "recorder/output/output.h"
#include "support/text.h"
#include "tests/recorder/mock_cuda.h"

#include <stdlib.h>

enum {
    STREAM = 0x50,
    ARRAY = 0x60,
    FROM = 0x10000,
    TO = 0x20000,
};

#define WORDS(...) ((const uint64_t[]){__VA_ARGS__})
#define AT(...) ((uintptr_t)(__VA_ARGS__))

static void report(const char *name, const void *parameters, Sanitizer_ApiCallbackSite site) {
    static const CUresult result = CUDA_SUCCESS;
    Sanitizer_CallbackData call = {site, name, parameters, &result};
    driver_call_reported(UINT32_MAX, &call);
}

static void call(const char *marked_name, const void *parameters) {
    char *name = strndup(marked_name, strcspn(marked_name, "+!"));
    this_call.stack = 1;
    report(name, parameters, SANITIZER_API_ENTER);
    if (strchr(marked_name, '+'))
        copy_starting(&(Sanitizer_MemcpyData){.size = 8});
    if (strchr(marked_name, '!'))
        event_used(SANITIZER_CBID_EVENTS_RECORD, &(Sanitizer_EventData){0});
    report(name, parameters, SANITIZER_API_EXIT);
    free(name);
}

static CUtensorMap map;

static void encode(struct tiled_encoding encoding, uint64_t bits) {
    map.opaque[1] = bits;
    call("cuTensorMapEncodeTiled", &encoding);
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

static void call_with_parameters(const char *name) {
    const CUDA_MEMCPY3D slices = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                  .srcDevice = FROM,
                                  .srcXInBytes = 4,
                                  .srcY = 1,
                                  .srcZ = 2,
                                  .srcPitch = 256,
                                  .srcHeight = 16,
                                  .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                  .dstDevice = TO,
                                  .dstPitch = 128,
                                  .dstHeight = 8,
                                  .WidthInBytes = 100,
                                  .Height = 4,
                                  .Depth = 3};
    const CUmemcpyAttributes orders[] = {{CU_MEMCPY_SRC_ACCESS_ORDER_STREAM},
                                         {CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL}};
    const CUDA_MEMCPY3D_BATCH_OP to_array = {
        {CU_MEMCPY_OPERAND_TYPE_POINTER, .op.ptr = {FROM, 20}},
        {CU_MEMCPY_OPERAND_TYPE_ARRAY, .op.array = {NULL, {1, 2, 0}}},
        {10, 3, 1}};
    if (starts_with(name, "cuMemcpy3DBatch"))
        call(name, WORDS(1, AT(&to_array), 0, STREAM));
    else if (starts_with(name, "cuMemcpy3D"))
        call(name, WORDS(AT(&slices), STREAM));
    else if (starts_with(name, "cuMemcpyAto"))
        call(name, WORDS(TO, ARRAY, 16, 32));
    else if (starts_with(name, "cuMemcpyBatch"))
        call(name, WORDS(AT(WORDS(TO, TO + 8)), AT(WORDS(FROM, FROM + 8)), AT(WORDS(8, 4)), 2,
                         AT(orders), AT(WORDS(0, 1)), 2, STREAM));
    else if (starts_with(name, "cuStreamW")) /* With 32 bits, the flags share the value's word. */
        call(name, WORDS(STREAM, TO, UINT64_C(1) << 32 | 7, CU_STREAM_WAIT_VALUE_AND));
    else
        call(name, WORDS(STREAM, TO, 0, 0));
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "--unknown") == 0) {
        for (int i = 2; i < argc; i++)
            if (rule_of_driver_call(UINT32_MAX, argv[i])->role & IS_UNKNOWN)
                puts(argv[i]);
        return 0;
    }
    if (argc < 2 || !output_open(argv[1]))
        return 1;
    write_host_frames((uintptr_t)main + 4, 0);
    for (int i = 2; i < argc; i++) {
        if (starts_with(argv[i], "tensors"))
            encode_tensor_maps(strtoull(argv[i] + strlen("tensors"), NULL, 10));
        else if (strcmp(argv[i], "capture") == 0)
            mock.is_capturing = true;
        else if (strcmp(argv[i], "synchronous") == 0)
            mock.context_flags = CU_CTX_SYNC_MEMOPS;
        else
            call_with_parameters(argv[i]);
    }
    output_close();
    return 0;
}
