/* Follows the allocators that divide the driver's allocations: those of PyTorch, CuPy's pool, and
 * any that describes itself through NVTX. None is changed in what it does. */
#ifndef RACETAPE_ALLOCATORS_ALLOCATORS_H
#define RACETAPE_ALLOCATORS_ALLOCATORS_H

/* After sections_start. */
void allocators_start(void);

/* Hooks those that the calling thread has come through. An allocator asks the driver for memory
 * before it hands any out, so it is enough to call this before each allocation's record. The
 * earlier it is called, the more is known of the first array. */
void allocators_follow_callers(void);

#endif
