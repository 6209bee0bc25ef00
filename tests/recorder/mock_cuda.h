/* Stands in for the driver and the Sanitizer API, with one context and one module. It prints what
 * the recorder does to the module, and aborts where the real ones would hang or crash. */
#ifndef RACETAPE_TESTS_MOCK_CUDA_H
#define RACETAPE_TESTS_MOCK_CUDA_H

#include "recorder/device/state.h"
#include "recorder/inject/nvidia.h"

struct mock_function {
    char name[64];
    int attributes[CU_FUNC_ATTRIBUTE_MAX];
};

struct mock {
    Sanitizer_CallbackFunc callback;
    struct device_state *state;
    uintptr_t callback_word;
    bool is_patched, is_busy, is_capturing, is_launching, has_faulted;
    struct mock_function functions[8];
};

extern struct mock mock;

#define MOCK_CONTEXT ((CUcontext)&mock.state)
#define MOCK_MODULE ((CUmodule)&mock.is_patched)

CUfunction mock_function(const char *name);

#endif
