/* The functions of the driver and of the Sanitizer API that the recorder calls. They are looked up
 * at run time, so nothing of NVIDIA's is linked. To use another, add it to a list below. */
#ifndef RACETAPE_TRANSPORT_NVIDIA_H
#define RACETAPE_TRANSPORT_NVIDIA_H

/* Singly, since the umbrella header of one release clashes with the runtime of another. */
#include <sanitizer_callbacks.h>
#include <sanitizer_memory.h>
#include <sanitizer_patching.h>
#include <stdbool.h>

#define SANITIZER_FUNCTIONS(X)                                                                     \
    X(sanitizerSubscribe)                                                                          \
    X(sanitizerEnableDomain)                                                                       \
    X(sanitizerEnableCallback)                                                                     \
    X(sanitizerGetResultString)                                                                    \
    X(sanitizerAlloc)                                                                              \
    X(sanitizerAllocHost)                                                                          \
    X(sanitizerMemset)                                                                             \
    X(sanitizerMemcpyHostToDeviceAsync)                                                            \
    X(sanitizerMemcpyDeviceToHost)                                                                 \
    X(sanitizerGetStreamHandle)                                                                    \
    X(sanitizerStreamSynchronize)                                                                  \
    X(sanitizerAddPatchesFromFile)                                                                 \
    X(sanitizerPatchInstructions)                                                                  \
    X(sanitizerPatchModule)                                                                        \
    X(sanitizerUnpatchModule)                                                                      \
    X(sanitizerSetLaunchCallbackData)                                                              \
    X(sanitizerGetFunctionPcAndSize)

#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDeviceGetCount)                                                                            \
    X(cuDeviceGetName)                                                                             \
    X(cuGraphChildGraphNodeGetGraph)                                                               \
    X(cuGraphNodeGetDependencies_v2)                                                               \
    X(cuGraphGetNodes)                                                                             \
    X(cuArray3DGetDescriptor_v2)                                                                   \
    X(cuCtxGetCurrent)                                                                             \
    X(cuCtxGetFlags)                                                                               \
    X(cuFuncGetParamInfo)                                                                          \
    X(cuGraphBatchMemOpNodeGetParams)                                                              \
    X(cuGraphCreate)                                                                               \
    X(cuGraphDestroy)                                                                              \
    X(cuGraphKernelNodeGetParams_v2)                                                               \
    X(cuGraphMemcpyNodeGetParams)                                                                  \
    X(cuLaunchHostFunc)                                                                            \
    X(cuPointerGetAttributes)                                                                      \
    X(cuStreamIsCapturing)                                                                         \
    X(cuTensorMapEncodeTiled)                                                                      \
    X(cuGraphNodeGetType)                                                                          \
    X(cuCtxRecordEvent)                                                                            \
    X(cuEventCreate)                                                                               \
    X(cuEventDestroy_v2)                                                                           \
    X(cuEventQuery)                                                                                \
    X(cuFuncGetAttribute)                                                                          \
    X(cuFuncGetModule)                                                                             \
    X(cuFuncGetName)                                                                               \
    X(cuFuncSetAttribute)                                                                          \
    X(cuKernelGetFunction)                                                                         \
    X(cuModuleLoadData)                                                                            \
    X(cuModuleUnload)                                                                              \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor)                                                 \
    X(cuGraphExecKernelNodeSetParams_v2)                                                           \
    X(cuGraphKernelNodeGetAttribute)                                                               \
    X(cuModuleGetFunction)                                                                         \
    X(cuStreamGetCtx)                                                                              \
    X(cuThreadExchangeStreamCaptureMode)                                                           \
    X(cuCtxSetCurrent)                                                                             \
    X(cuStreamQuery)                                                                               \
    X(cuStreamCreate)                                                                              \
    X(cuStreamDestroy_v2)                                                                          \
    X(cuGetErrorName)                                                                              \
    X(cuModuleGetGlobal_v2)

#define DECLARE_POINTER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */

struct nvidia {
    SANITIZER_FUNCTIONS(DECLARE_POINTER)
    DRIVER_FUNCTIONS(DECLARE_POINTER)
};

extern struct nvidia nvidia;

uint32_t device_attribute(CUdevice device, CUdevice_attribute which);

/* The compute capability times ten. */
uint32_t architecture_of(CUdevice device);

/* These report a failure. `task` completes "cannot ...". */
bool nvidia_load(const char *sanitizer_path);
void nvidia_subscribe(Sanitizer_CallbackFunc callback);
bool succeeded(SanitizerResult result, const char *task);

#endif
