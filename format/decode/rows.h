/* Rows: the values of one cell of a log entry in all lanes of a warp.
 *
 * racetape/logs.h declares the general way to read them. This adds a fast path from the rows of a
 * whole warp straight to the offsets of a shape, for offsets that fit 31 bits. Kernels with
 * irregular addresses send little else. */
#ifndef RACETAPE_DECODE_ROWS_H
#define RACETAPE_DECODE_ROWS_H

#include "racetape/logs.h"

/* From the first lane. */
struct row_offsets {
    uint32_t halves[RT_WARP_LANES]; /* As RT_SHAPE_OFFSET. */
    int32_t lowest, highest;
    bool is_strided;
    int32_t stride;
};

/* The offsets of `addresses` plus `round` times `strides`, which may be NULL. False if the fast
 * path does not apply. */
bool find_row_offsets(const struct rt_row *addresses, const struct rt_row *strides, uint32_t round,
                      struct row_offsets *offsets);

#endif
