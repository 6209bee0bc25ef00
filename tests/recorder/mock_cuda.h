/* Stands in for the driver and the Sanitizer API, with one context and one module of the
 * program's. It prints what the recorder does to modules, and aborts where the real ones would hang
 * or crash. The function that MOCK_FAILS names, less its prefix, is out of memory. */
#ifndef RACETAPE_TESTS_MOCK_CUDA_H
#define RACETAPE_TESTS_MOCK_CUDA_H

#include "recorder/abi/state.h"
#include "recorder/transport/nvidia.h"

enum {
    MOCK_PARAMETERS = 3,
    MOCK_BLOCKS = 7, /* Of one warp, in each launch. */
};

struct mock_variable {
    char name[64];
    uint64_t value;
};

struct mock_module {
    bool is_rewritten, is_patched;
    struct mock_variable variables[8];
};

struct mock_function {
    char name[64];
    struct mock_module *module;
    int attributes[CU_FUNC_ATTRIBUTE_MAX];
};

struct mock {
    Sanitizer_CallbackFunc callback;
    struct device_state *state;
    struct mock_module modules[8]; /* The program's, and then those that the recorder loads. */
    size_t second_modules;
    CUfunction stand_ins[8]; /* Of the graph's nodes. */
    bool has_reversed_edge;  /* The first node follows the second. */
    bool is_busy, is_capturing, has_faulted, lacks_memory;
    unsigned context_flags;
    struct mock_function functions[24];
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
#define MOCK_MODULE ((CUmodule)mock.modules)

/* Both exist from their first mention. The function is the program's. */
CUfunction mock_function(const char *name);
struct mock_variable *mock_variable(struct mock_module *module, const char *name);

/* Each node of a graph follows the one before. A graph has the first two, which are the
 * kernels a and b, when it is instantiated. */
CUgraphNode mock_node(size_t index);

/* What the driver does once a context is destroyed. */
void mock_free_context(void);

/* This thread gets the signal within its next write to the trace. */
void mock_interrupt_write(int signal);

#endif
