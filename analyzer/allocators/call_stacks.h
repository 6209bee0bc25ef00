/* What the stack of a call tells about the allocators that divide the driver's allocations. */
#ifndef RACETAPE_ALLOCATORS_CALL_STACKS_H
#define RACETAPE_ALLOCATORS_CALL_STACKS_H

#include "analyzer/model/recording.h"

/* The allocator that has asked the driver for this memory itself, or 0. A known one that only NVTX
 * could describe counts as RT_ALLOCATOR_NVTX. */
enum rt_allocator allocator_of_stack(const struct locations *locations, uint32_t stack);

/* Whether the user's own code has asked PyTorch, or CuPy, for memory without values. */
bool is_users_empty_tensor(const struct locations *locations, uint32_t stack);
bool is_users_empty_array(const struct locations *locations, uint32_t stack);

/* Whether the innermost frame of Python is not the user's. */
bool is_called_by_package(const struct locations *locations, uint32_t stack);

#endif
