/* What the recorder keeps for each CUDA context, whichever engine records its kernels: a struct
 * device_state on the GPU, and in pinned memory the pool and the annotation tables. Each context
 * has its own drain and its own launches in flight.
 *
 * A struct context is never freed, so pointers to it need no lock. Closing one clears its
 * handle. */
#ifndef RACETAPE_TRANSPORT_CONTEXTS_H
#define RACETAPE_TRANSPORT_CONTEXTS_H

#include "racetape/records.h"
#include "recorder/transport/annotation_tables.h"
#include "recorder/transport/drain.h"
#include "recorder/transport/nvidia.h"

struct context {
    struct context *next;
    _Atomic(CUcontext) handle; /* NULL once it is closed. */
    uint64_t id;
    atomic_bool is_described;
    uintptr_t device_state;
    uint32_t slot_count;
    struct annotation_tables tables;
    struct side_sites *sides; /* Two, in pinned memory. */
    uint32_t *pages;          /* Its page table, in pinned memory. */
    uint64_t *permits;        /* See recorder/abi/seen_table.h. In pinned memory too. */
    struct in_flight in_flight;
    struct tentative_packets tentative;
    const uint64_t *drained;      /* The position up to which the pool has been drained. */
    atomic_int unpatched_modules; /* These two belong to the binary engine. */
    atomic_bool has_long_kernels;
    _Atomic(struct drain *) drain; /* Whoever takes it stops it. */
    pthread_mutex_t dump_lock;     /* Keeps the context and its pool until a hang dump is over. */
};

/* Sets it up, or reports a failure. `pool_bytes` is a power of two. */
void context_created(CUcontext handle, uint64_t pool_bytes);

/* Writes the context's record, the first time. */
void context_describe(struct context *context, CUdevice device);

/* NULL or 0 if it could not be set up. */
struct context *context_find(CUcontext handle);
uint64_t context_id(CUcontext handle);

/* The first if `context` is NULL. It copies the handle, since another thread may clear that. */
struct context *next_open_context(const struct context *context, CUcontext *handle);

/* Copies to the GPU in a stream of its own, and waits for that. The context must be current. */
SanitizerResult context_upload(struct context *context, uintptr_t address, const void *bytes,
                               size_t size);

/* Kernels that have faulted will send nothing more, so closing need not wait for those of the
 * contexts that exist now. */
void contexts_abandon_kernels(void);

/* Whether some launch has been in flight, as the oldest of its context, for that long. */
bool contexts_are_stalled(double seconds);

/* Drains what is left. NULL closes all contexts. */
void context_close(CUcontext handle);

/* A hang dump ends a context's part of the trace while launches are still in flight, after a
 * timeout, a signal or a kernel's fault. It writes which launches those are, the events that their
 * warps have not yet sent, and where their lanes wait. It waits for no kernel. */

/* This writes one for each context with launches in flight, after which only closing may follow.
 * With RT_STALL_FAULT, it leaves alone the contexts in which no kernel has faulted. */
void contexts_dump_unfinished(enum rt_stall_cause cause);

#endif
