/* CUPTI and the driver, found at run time. */
#ifndef RACETAPE_COLLECTOR_CUPTI_H
#define RACETAPE_COLLECTOR_CUPTI_H

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>
#include <cupti_pcsampling.h>
#include <stdbool.h>

#define CUPTI_FUNCTIONS(X)                                                                         \
    X(cuptiSubscribe)                                                                              \
    X(cuptiEnableCallback)                                                                         \
    X(cuptiGetResultString)                                                                        \
    X(cuptiActivitySetAttribute)                                                                   \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityGetNextRecord)                                                                  \
    X(cuptiActivityFlushAll)                                                                       \
    X(cuptiGetDeviceId)                                                                            \
    X(cuptiGetCubinCrc)                                                                            \
    X(cuptiPCSamplingEnable)                                                                       \
    X(cuptiPCSamplingGetNumStallReasons)                                                           \
    X(cuptiPCSamplingGetStallReasons)                                                              \
    X(cuptiPCSamplingSetConfigurationAttribute)                                                    \
    X(cuptiPCSamplingGetData)                                                                      \
    X(cuptiPCSamplingDisable)

#define POINTER_TO(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */

struct cupti {
    CUPTI_FUNCTIONS(POINTER_TO)
    POINTER_TO(cuDeviceGetAttribute)
};

extern struct cupti cupti;

/* False after a message. */
bool cupti_load(const char *path);

const char *cupti_error_name(CUptiResult result);

unsigned gpu_attribute(uint32_t gpu, CUdevice_attribute which);

#endif
