/* What the decoders of both engines need to make events and their shapes. */
#ifndef RACETAPE_DECODE_SHAPES_H
#define RACETAPE_DECODE_SHAPES_H

#include "racetape/events.h"

#include <string.h>

/* For a loop that the compiler should turn into a few vector instructions. */
#define FOR_ALL_LANES(lane)                                                                        \
    _Pragma("GCC unroll 8") for (unsigned(lane) = 0; (lane) < RT_WARP_LANES; (lane)++)

static inline struct rt_shape strided_shape(uint32_t lanes, int32_t stride) {
    int64_t reach = (int64_t)stride * (31 - __builtin_clz(lanes) - __builtin_ctz(lanes));
    return (struct rt_shape){lanes, reach ? stride : 0, NULL, reach < 0 ? reach : 0,
                             reach > 0 ? reach : 0};
}

/* Of a shape's lane with so many others before it. */
static inline int32_t offset_of_rank(const uint64_t *offsets, size_t rank) {
    uint32_t half = 0;
    memcpy(&half, (const char *)offsets + rank * sizeof half, sizeof half);
    return (int32_t)(half << 1) >> 1;
}

/* Clears all else by hand: compilers would use a string instruction, which is slow to start. */
static inline void reset_event(struct rt_event *event, enum rt_event_kind kind, uint32_t lanes) {
    event->kind = kind;
    event->shape = (struct rt_shape){.lanes = lanes};
    event->address = event->operands[0] = event->operands[1] = 0;
    event->site = event->count = event->argument = event->operand_count = 0;
    event->stride = 0;
    event->byte_mask = 0;
    event->flags = event->entry = 0;
    event->continues = false;
    event->all_operands = NULL;
}

#endif
