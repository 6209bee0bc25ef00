/* The short way from the rows of a whole warp to the offsets of a shape, if those are small.
 * Irregular kernels send little else. */
#ifndef RACETAPE_DECODE_PACKED_ROWS_H
#define RACETAPE_DECODE_PACKED_ROWS_H

#include "racetape/logs.h"

/* From the first lane. */
struct warp_offsets {
    uint32_t halves[RT_WARP_LANES]; /* As RT_SHAPE_OFFSET. */
    int32_t lowest, highest;
    bool is_strided;
    int32_t stride;
};

/* Of `addresses` plus `round` times `strides`, which may be NULL. False for the long way. */
bool find_warp_offsets(const struct rt_row *addresses, const struct rt_row *strides, uint32_t round,
                       struct warp_offsets *offsets);

#endif
