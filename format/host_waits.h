/* What the host waits for in a copy or a fill, by CUDA's "API synchronization behavior". */
#ifndef RACETAPE_FORMAT_HOST_WAITS_H
#define RACETAPE_FORMAT_HOST_WAITS_H

#include "racetape/records.h"

enum {
    PAGEABLE_MEMORY = 0, /* Beside enum rt_memory. */
};

enum host_wait {
    WAITS_FOR_NOTHING,
    WAITS_FOR_EARLIER_WORK, /* Of the stream. The data is staged, and may not have arrived. */
    WAITS_FOR_TRANSFER,
};

/* `source` and `target` are what the allocations that hold the two sides tell of their memory. */
static inline enum host_wait host_wait_of_transfer(const struct rt_transfer *transfer,
                                                   unsigned source, unsigned target) {
    if (!source && (!transfer->source || (transfer->flags & RT_TRANSFER_FROM_DEVICE)))
        source = RT_MEMORY_DEVICE;
    if (!target && (!transfer->target || (transfer->flags & RT_TRANSFER_TO_DEVICE)))
        target = RT_MEMORY_DEVICE;
    if (transfer->graph.launch || (transfer->flags & (RT_TRANSFER_BATCHED | RT_TRANSFER_SIGNAL)))
        return WAITS_FOR_NOTHING;
    if (target == PAGEABLE_MEMORY ||
        (target == RT_MEMORY_HOST && (source == RT_MEMORY_HOST || source == PAGEABLE_MEMORY)))
        return WAITS_FOR_TRANSFER;
    if (!(transfer->flags & RT_TRANSFER_SYNCHRONOUS) ||
        (source == RT_MEMORY_DEVICE && target == RT_MEMORY_DEVICE))
        return WAITS_FOR_NOTHING;
    return source == PAGEABLE_MEMORY && target == RT_MEMORY_DEVICE ? WAITS_FOR_EARLIER_WORK
                                                                   : WAITS_FOR_TRANSFER;
}

#endif
