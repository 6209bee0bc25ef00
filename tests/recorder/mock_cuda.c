#include "tests/recorder/mock_cuda.h"

#include "racetape/writer.h"
#include "recorder/code/images/forms.h"
#include "recorder/code/rewrite/rewrite.h"
#include "support/system.h"

#include <assert.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

struct mock mock;
void *mock_arguments[] = {&mock.arguments[0], &mock.arguments[1], &mock.arguments[2]};
_Thread_local struct mock_launch mock_launch;
static void *device_memory, *pool;
static size_t pool_size;
static atomic_int patchers;
static _Thread_local int signal_in_write;

void mock_free_context(void) {
    free(device_memory);
    mprotect(pool, pool_size, PROT_NONE);
    device_memory = mock.state = NULL;
    mock.has_faulted = false;
}

void mock_interrupt_write(int signal) {
    signal_in_write = signal;
}

static bool fails(const char *name) {
    const char *failing = getenv("MOCK_FAILS");
    return failing && strcmp(failing, name) == 0;
}

/* No two threads may be in the calls that load or apply patches. */
static void use_patches_alone(void) {
    int others = patchers++;
    assert(others == 0);
    sleep_microseconds(50);
    patchers--;
}

static void *allocate_pool(size_t size) {
    pool_size = size;
    return pool = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static CUfunction function_of(struct mock_module *module, const char *name) {
    struct mock_function *function = mock.functions;
    while (*function->name && (function->module != module || strcmp(function->name, name) != 0))
        function++;
    if (!*function->name) { /* Other threads may be reading it. */
        function->module = module;
        snprintf(function->name, sizeof function->name, "%s", name);
    }
    return (CUfunction)function;
}

CUfunction mock_function(const char *name) {
    return function_of(mock.modules, name);
}

struct mock_variable *mock_variable(struct mock_module *module, const char *name) {
    struct mock_variable *variable = module->variables;
    while (*variable->name && strcmp(variable->name, name) != 0)
        variable++;
    if (!*variable->name)
        snprintf(variable->name, sizeof variable->name, "%s", name);
    return variable;
}

static CUmodule load_second_module(const void *cubin) {
    assert(!mock.is_busy && !mock.is_capturing && !mock_launch.has_begun);
    struct mock_module *module = &mock.modules[++mock.second_modules];
    module->is_rewritten =
        memmem(cubin, elf_image_size(cubin, SIZE_MAX), STATE_VARIABLE, strlen(STATE_VARIABLE));
    puts(module->is_rewritten ? "load" : "copy");
    return (CUmodule)module;
}

static void set_node(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *parameters) {
    assert(!mock_launch.has_begun && parameters->gridDimX == MOCK_BLOCKS &&
           *(size_t *)parameters->extra[3] == sizeof mock.arguments);
    mock.stand_ins[(uintptr_t)node - 1] = parameters->func;
}

CUgraphNode mock_node(size_t index) {
    return (CUgraphNode)(index + 1); /* NOLINT(performance-no-int-to-ptr) */
}

static SanitizerResult change_patches(bool is_patched) {
    assert(mock.modules->is_patched != is_patched && !mock.is_busy && !mock.is_capturing &&
           !mock_launch.has_begun);
    use_patches_alone();
    puts(is_patched ? "patch" : "unpatch");
    mock.modules->is_patched = is_patched;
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
    MOCK(SanitizerResult, sanitizer##name, parameters,                                             \
         if (fails(#name)) return SANITIZER_ERROR_OUT_OF_MEMORY;                                   \
         __VA_ARGS__; return SANITIZER_SUCCESS)
#define DRIVER(name, parameters, ...)                                                              \
    MOCK(CUresult, cu##name, parameters, if (fails(#name)) return CUDA_ERROR_OUT_OF_MEMORY;        \
         __VA_ARGS__; return CUDA_SUCCESS)

/* clang-format off */
TOOL(Subscribe, (Sanitizer_SubscriberHandle *handle, Sanitizer_CallbackFunc callback, void *data),
     mock.callback = callback)
TOOL(GetResultString, (SanitizerResult result, const char **text), *text = "out of memory")
TOOL(EnableDomain, (uint32_t on, Sanitizer_SubscriberHandle handle, Sanitizer_CallbackDomain domain), )
TOOL(EnableCallback,
     (uint32_t on, Sanitizer_SubscriberHandle handle, Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id), )
TOOL(Alloc, (CUcontext context, void **memory, size_t size), *memory = device_memory = malloc(size))
TOOL(AllocHost, (CUcontext context, void **memory, size_t size), *memory = allocate_pool(size))
TOOL(Memset, (void *memory, int value, size_t size, Sanitizer_StreamHandle stream),
     mock.state = memset(memory, value, size))
TOOL(MemcpyHostToDeviceAsync, (void *to, void *from, size_t size, Sanitizer_StreamHandle stream),
     memcpy(to, from, size))
TOOL(MemcpyDeviceToHost, (void *to, void *from, size_t size, Sanitizer_StreamHandle stream),
     memcpy(to, from, size))
TOOL(GetStreamHandle, (CUcontext context, CUstream stream, Sanitizer_StreamHandle *handle),
     *handle = (Sanitizer_StreamHandle)stream)
TOOL(StreamSynchronize, (Sanitizer_StreamHandle stream), )
TOOL(AddPatchesFromFile, (const char *path, CUcontext context), use_patches_alone())
TOOL(PatchInstructions, (const Sanitizer_InstructionId id, CUmodule module, const char *function),
     use_patches_alone())
TOOL(PatchModule, (CUmodule module), change_patches(true))
TOOL(UnpatchModule, (CUmodule module), change_patches(false))
TOOL(SetLaunchCallbackData,
     (Sanitizer_LaunchHandle launch, CUfunction function, Sanitizer_StreamHandle stream, const void *data),
     mock_launch.callback_word = (uintptr_t)data)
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
       *address = (uintptr_t)&mock_variable((struct mock_module *)module, name)->value; *size = 4)
DRIVER(ModuleGetFunction, (CUfunction *function, CUmodule module, const char *name),
       assert(!mock.is_busy); *function = function_of((struct mock_module *)module, name))
DRIVER(ModuleLoadData, (CUmodule *module, const void *cubin), *module = load_second_module(cubin))
DRIVER(ModuleUnload, (CUmodule module), assert(module != MOCK_MODULE); puts("unload"))
DRIVER(OccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks, CUfunction function, int threads, size_t bytes),
       *blocks = ((struct mock_function *)function)->module->is_rewritten ? 1 : 2)
DRIVER(GraphKernelNodeGetAttribute, (CUgraphNode node, CUkernelNodeAttrID which, CUkernelNodeAttrValue *value), )
DRIVER(GraphExecKernelNodeSetParams_v2, (CUgraphExec instance, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *parameters),
       set_node(node, parameters))
DRIVER(FuncGetModule, (CUmodule *module, CUfunction function), *module = MOCK_MODULE)
DRIVER(FuncGetName, (const char **name, CUfunction function),
       *name = ((struct mock_function *)function)->name)
DRIVER(FuncGetAttribute, (int *value, CUfunction_attribute which, CUfunction function),
       *value = ((struct mock_function *)function)->attributes[which])
DRIVER(FuncSetAttribute, (CUfunction function, CUfunction_attribute which, int value),
       ((struct mock_function *)function)->attributes[which] = value)
DRIVER(GraphGetNodes, (CUgraph graph, CUgraphNode *nodes, size_t *count),
       *count = 2; for (size_t i = 0; nodes && i < 2; i++) nodes[i] = mock_node(i))
DRIVER(GraphNodeGetType, (CUgraphNode node, CUgraphNodeType *type), *type = CU_GRAPH_NODE_TYPE_KERNEL)
DRIVER(GraphNodeGetDependencies_v2, (CUgraphNode node, CUgraphNode *sources, CUgraphEdgeData *data, size_t *count),
       *count = node != mock_node(mock.has_reversed_edge);
       if (sources) *sources = mock_node(mock.has_reversed_edge ? 1 : (uintptr_t)node - 2))
DRIVER(GraphKernelNodeGetParams_v2, (CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *parameters),
       *parameters = (CUDA_KERNEL_NODE_PARAMS){mock_function(node == mock_node(0) ? "a" : "b"),
                                               MOCK_BLOCKS, 1, 1, RT_WARP_LANES, 1, 1, 0, mock_arguments})
DRIVER(FuncGetParamInfo, (CUfunction function, size_t index, size_t *offset, size_t *size),
       *size = sizeof *mock.arguments; *offset = index * *size; if (index >= MOCK_PARAMETERS) return CUDA_ERROR_INVALID_VALUE)
DRIVER(CtxGetCurrent, (CUcontext *context), *context = MOCK_CONTEXT)
DRIVER(CtxGetFlags, (unsigned *flags), *flags = mock.context_flags)
DRIVER(StreamIsCapturing, (CUstream stream, CUstreamCaptureStatus *status),
       *status = mock.is_capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE)
DRIVER(Array3DGetDescriptor_v2, (CUDA_ARRAY3D_DESCRIPTOR *shape, CUarray array),
       *shape = (CUDA_ARRAY3D_DESCRIPTOR){64, 16, 0, CU_AD_FORMAT_FLOAT, 2})
/* clang-format on */

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */

/* The linker puts these in the place of the real ones. */
/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*) */
__typeof__(nvidia_load) __wrap_nvidia_load;
__typeof__(rt_write_record) __wrap_rt_write_record, __real_rt_write_record;
__typeof__(rt_write_packets) __wrap_rt_write_packets, __real_rt_write_packets;

bool __wrap_nvidia_load(const char *path) {
    return path;
}

enum rt_status __wrap_rt_write_record(struct rt_writer *writer, const struct rt_record *record) {
    if (signal_in_write)
        raise(signal_in_write);
    return __real_rt_write_record(writer, record);
}

/* A warp that saw a position so high that its limit overflows would never find room again. */
enum rt_status __wrap_rt_write_packets(struct rt_writer *writer, const uint64_t *words,
                                       size_t count) {
    assert(__atomic_load_n((const uint64_t *)pool, __ATOMIC_RELAXED) <= INT64_MAX);
    return __real_rt_write_packets(writer, words, count);
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */
