/* Whose code an access or a call is in. It is the user's unless it is known to be someone else's,
 * because a hazard inside someone else's code does not fail a run. */
#ifndef RACETAPE_MODEL_OWNERS_H
#define RACETAPE_MODEL_OWNERS_H

#include "analyzer/model/findings.h"
#include "analyzer/model/regions.h"

enum origin {
    ORIGIN_USER,      /* Also a library that we do not know. */
    ORIGIN_NVIDIA,    /* A closed library. */
    ORIGIN_TEMPLATE,  /* A kernel of CUB or Thrust. */
    ORIGIN_FRAMEWORK, /* Its released binaries, and the kernels that it makes for one operator. */
    ORIGIN_COMPILER,  /* A framework's compiler, which also chose the kernel's buffers. */
};

/* Such as "libcublas", "cub" or "inductor"; NULL for code in no library. The caller frees it.
 * `frame` is the instruction's, or without a launch the stack of a call. */
char *library_of(const struct locations *locations, const struct launch *launch, uint32_t frame);

/* Of a name from library_of, which may be NULL. */
enum origin origin_of(const char *library);

/* The same in one step. */
enum origin origin_at(const struct locations *locations, const struct launch *launch,
                      uint32_t frame);

/* Whether the call or the launch is one of NVIDIA's closed libraries'. */
bool is_nvidia_call(const struct locations *locations, uint32_t stack);
bool is_nvidia_launch(const struct locations *locations, const struct launch *launch);

/* Whether one of those has the witness's byte for itself. `live` is as of the witness's launch. */
bool is_in_workspace(const struct locations *locations, const struct live_regions *live,
                     const struct witness *witness);

/* A kernel that first runs in a graph has a late owner if a later launch shows that it is someone
 * else's than it seemed. That changes the rules for all its launches, and so their digests. */
void find_late_owners(struct process *process, const struct locations *locations);

/* Whether XLA made the call, itself or through a known library. Its users have no say in streams
 * and buffers. */
bool is_scheduled_by_xla(const struct locations *locations, uint32_t stack);

/* Whether a framework made the call, itself or through one of NVIDIA's libraries. */
bool is_framework_call(const struct locations *locations, uint32_t stack);

/* Whether the file is an interpreter or a known library. */
bool is_others_module(const char *module);

/* Whether the demangled function is one by which a library is entered, such as cublasSgemm. */
bool is_entry_point(const char *function);

/* The innermost frame of a host stack that has a line in the user's sources, or 0. */
uint32_t calling_frame(const struct locations *locations, uint32_t stack);

#endif
