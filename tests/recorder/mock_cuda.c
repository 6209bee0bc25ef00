#include "tests/recorder/mock_cuda.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

struct mock mock;
static void *allocations[2];

CUfunction mock_function(const char *name) {
    struct mock_function *function = mock.functions;
    while (*function->name && strcmp(function->name, name) != 0)
        function++;
    snprintf(function->name, sizeof function->name, "%s", name);
    return (CUfunction)function;
}

static SanitizerResult change_patches(bool is_patched) {
    assert(mock.is_patched != is_patched && !mock.is_busy && !mock.is_capturing &&
           !mock.is_launching);
    puts(is_patched ? "patch" : "unpatch");
    mock.is_patched = is_patched;
    return SANITIZER_SUCCESS;
}

/* Each defines a function with the given body, and has it put into `nvidia` at the start. */
#define MOCK(result, name, parameters, ...)                                                        \
    static result mock_##name parameters {                                                         \
        __VA_ARGS__;                                                                               \
    }                                                                                              \
    __attribute__((constructor)) static void offer_##name(void) {                                  \
        nvidia.name = mock_##name;                                                                 \
    }
#define TOOL(name, parameters, ...)                                                                \
    MOCK(SanitizerResult, sanitizer##name, parameters, __VA_ARGS__; return SANITIZER_SUCCESS)
#define DRIVER(name, parameters, ...)                                                              \
    MOCK(CUresult, cu##name, parameters, __VA_ARGS__; return CUDA_SUCCESS)

/* clang-format off */
TOOL(Subscribe, (Sanitizer_SubscriberHandle *handle, Sanitizer_CallbackFunc callback, void *data),
     mock.callback = callback)
TOOL(EnableDomain, (uint32_t on, Sanitizer_SubscriberHandle handle, Sanitizer_CallbackDomain domain), )
TOOL(Alloc, (CUcontext context, void **memory, size_t size), *memory = allocations[0] = malloc(size))
TOOL(AllocHost, (CUcontext context, void **memory, size_t size), *memory = allocations[1] = malloc(size))
TOOL(Memset, (void *memory, int value, size_t size, Sanitizer_StreamHandle stream),
     mock.state = memset(memory, value, size))
TOOL(MemcpyHostToDeviceAsync, (void *to, void *from, size_t size, Sanitizer_StreamHandle stream),
     memcpy(to, from, size))
TOOL(MemcpyDeviceToHost, (void *to, void *from, size_t size, Sanitizer_StreamHandle stream),
     memcpy(to, from, size))
TOOL(GetStreamHandle, (CUcontext context, CUstream stream, Sanitizer_StreamHandle *handle), )
TOOL(StreamSynchronize, (Sanitizer_StreamHandle stream), )
TOOL(AddPatchesFromFile, (const char *path, CUcontext context), )
TOOL(PatchInstructions, (const Sanitizer_InstructionId id, CUmodule module, const char *function), )
TOOL(PatchModule, (CUmodule module), change_patches(true))
TOOL(UnpatchModule, (CUmodule module), change_patches(false))
TOOL(SetLaunchCallbackData,
     (Sanitizer_LaunchHandle launch, CUfunction function, Sanitizer_StreamHandle stream, const void *data),
     mock.callback_word = (uintptr_t)data)
TOOL(GetFunctionPcAndSize, (CUmodule module, const char *name, uint64_t *pc, uint64_t *size),
     *pc = (uintptr_t)mock_function(name) << 12)

DRIVER(DeviceGetCount, (int *count), *count = 1)
DRIVER(DeviceGetName, (char *name, int size, CUdevice device), )
DRIVER(DeviceGetAttribute, (int *value, CUdevice_attribute which, CUdevice device),
       *value = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9
                : which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0 : 32)
DRIVER(GetErrorName, (CUresult error, const char **name), )
DRIVER(CtxSetCurrent, (CUcontext context), )
DRIVER(StreamCreate, (CUstream *stream, unsigned flags), )
DRIVER(StreamDestroy_v2, (CUstream stream), )
DRIVER(StreamQuery, (CUstream stream), if (mock.has_faulted) return CUDA_ERROR_ILLEGAL_ADDRESS)
DRIVER(ThreadExchangeStreamCaptureMode, (CUstreamCaptureMode *mode), )
DRIVER(EventCreate, (CUevent *event, unsigned flags), )
DRIVER(EventDestroy_v2, (CUevent event), )
DRIVER(CtxRecordEvent, (CUcontext context, CUevent event), assert(!mock.is_capturing))
DRIVER(EventQuery, (CUevent event), if (mock.is_busy) return CUDA_ERROR_NOT_READY)
DRIVER(ModuleGetGlobal_v2, (CUdeviceptr *address, size_t *size, CUmodule module, const char *name),
       static uint64_t variable; *address = (uintptr_t)&variable)
DRIVER(ModuleGetFunction, (CUfunction *function, CUmodule module, const char *name),
       assert(!mock.is_busy); *function = mock_function(name))
DRIVER(FuncGetModule, (CUmodule *module, CUfunction function), *module = MOCK_MODULE)
DRIVER(FuncGetName, (const char **name, CUfunction function),
       *name = ((struct mock_function *)function)->name)
DRIVER(FuncGetAttribute, (int *value, CUfunction_attribute which, CUfunction function),
       *value = ((struct mock_function *)function)->attributes[which])
DRIVER(FuncSetAttribute, (CUfunction function, CUfunction_attribute which, int value),
       ((struct mock_function *)function)->attributes[which] = value)
/* clang-format on */

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */

/* The linker puts it in the place of nvidia_load. */
bool __wrap_nvidia_load(const char *path);  /* NOLINT(*-reserved-identifier,cert-dcl*) */
bool __wrap_nvidia_load(const char *path) { /* NOLINT(*-reserved-identifier,cert-dcl*) */
    return path;
}
