/* Stands in for the driver and the Sanitizer API, with one context and one module. It prints what
 * the recorder does to the module, and aborts where the real ones would hang or crash. The
 * function of the Sanitizer API that MOCK_FAILS names, less its prefix, is out of memory. */
#ifndef RACETAPE_TESTS_MOCK_CUDA_H
#define RACETAPE_TESTS_MOCK_CUDA_H

#include "recorder/abi/state.h"
#include "recorder/transport/nvidia.h"

enum {
    MOCK_PARAMETERS = 3,
};

struct mock_function {
    char name[64];
    int attributes[CU_FUNC_ATTRIBUTE_MAX];
};

struct mock {
    Sanitizer_CallbackFunc callback;
    struct device_state *state;
    uint64_t state_variable; /* Of a rewritten module. */
    bool is_patched, is_busy, is_capturing, has_faulted, lacks_memory;
    unsigned context_flags;
    struct mock_function functions[8];
    uint64_t arguments[MOCK_PARAMETERS]; /* Of all kernels. */
};

/* The launch that a thread is in. */
struct mock_launch {
    bool has_begun;
    uintptr_t callback_word;
};

extern struct mock mock;
extern void *mock_arguments[MOCK_PARAMETERS];
extern _Thread_local struct mock_launch mock_launch;

#define MOCK_CONTEXT ((CUcontext)&mock.state)
#define MOCK_MODULE ((CUmodule)&mock.is_patched)

CUfunction mock_function(const char *name);

/* Each node of a graph follows the one before. A graph has the first two, which are the
 * kernels a and b, when it is instantiated. */
CUgraphNode mock_node(size_t index);

/* What the driver does once a context is destroyed. */
void mock_free_context(void);

/* This thread gets the signal within its next write to the trace. */
void mock_interrupt_write(int signal);

#endif
