#ifndef RACETAPE_TRANSPORT_CONTEXTS_H
#define RACETAPE_TRANSPORT_CONTEXTS_H

#include "racetape/records.h"
#include "recorder/transport/annotation_tables.h"
#include "recorder/transport/drain.h"
#include "recorder/transport/nvidia.h"

/* Gives a context the patches, its state on the GPU, and a pool with its drain. */

void contexts_configure(uint64_t pool_bytes);

struct context;

/* Stores the address of its state in a variable on the GPU, and waits for that. */
bool context_send_state(struct context *context, CUdeviceptr variable);

/* What the recorder keeps for each CUDA context: the patches, the warps' slots and the pool. */

struct context {
    struct context *next;
    _Atomic(CUcontext) handle; /* NULL once it is closed. */
    uint64_t id;
    atomic_bool is_described;
    uintptr_t device_state;
    uint32_t slot_count;
    struct note_tables tables;
    struct side_sites *sides; /* Two, in pinned memory. */
    struct flights flights;
    const uint64_t *drained; /* How far the pool has been. */
    atomic_int resting;      /* These two belong to switching.c. */
    atomic_bool is_restless;
    _Atomic(struct drain *) drain; /* Whoever takes it stops it. */
    pthread_mutex_t rescue_lock;   /* Keeps the context and its pool until a rescue is over. */
};

void context_created(CUcontext handle);

/* Writes the context's record, the first time. */
void context_describe(struct context *context, CUdevice device);

/* NULL if it could not be set up. A context stays in memory for the life of the process. */
struct context *context_find(CUcontext handle);

/* 0 if it could not be set up. */
uint64_t context_id(CUcontext handle);

/* Kernels that have faulted will send nothing more, so closing need not wait for those of the
 * contexts that exist now. */
void contexts_abandon_kernels(void);

/* The program has been told of a kernel's fault. */
void contexts_find_faults(void);

/* Whether the engines must show where threads wait, at some cost. */
bool has_timeout(void);

/* Whether some launch has been in flight, as the oldest of its context, for that long. */
bool contexts_are_stalled(double seconds);

/* Saves what the warps of unfinished launches have recorded, and writes which launches those are
 * and where their lanes wait. It waits for no kernel. Only closing may follow. */
void contexts_rescue(enum rt_stall_cause cause);

/* Drains what is left. NULL closes all contexts. */
void context_close(CUcontext handle);

#endif
