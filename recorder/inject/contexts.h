/* What the recorder keeps for each CUDA context: the patches, the warps' slots and the pool. */
#ifndef RACETAPE_INJECT_CONTEXTS_H
#define RACETAPE_INJECT_CONTEXTS_H

#include "recorder/inject/drain.h"
#include "recorder/inject/note_tables.h"
#include "recorder/inject/nvidia.h"

struct context {
    struct context *next;
    CUcontext handle; /* NULL once it is closed. */
    uint64_t id;
    atomic_flag is_described;
    uintptr_t device_state;
    struct note_tables tables;
    struct flights flights;
    struct drain *drain;
};

void contexts_configure(const char *patches_path, uint64_t pool_bytes);
void context_created(CUcontext handle);

/* Stores the address of its state in a variable on the GPU, and waits for that. */
bool context_send_state(struct context *context, CUdeviceptr variable);

/* Writes the context's record, the first time. */
void context_describe(struct context *context, CUdevice device);

/* NULL if it could not be set up. A context stays in memory for the life of the process. */
struct context *context_find(CUcontext handle);

/* 0 if it could not be set up. */
uint64_t context_id(CUcontext handle);

/* Kernels that have faulted will send nothing more, so closing need not wait for them. */
void contexts_abandon_kernels(void);

/* Drains what is left. NULL closes all contexts. */
void context_close(CUcontext handle);

#endif
