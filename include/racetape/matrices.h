/* Which bytes of shared memory an operand of wgmma has, by its descriptor and shape.
 * racetape-trace(5) is the specification.
 *
 * All distances here count units of 16 bytes. An operand is cut into pieces, each of which is one
 * access: every lane names a unit, and the pattern of the lanes repeats at a stride. */
#ifndef RACETAPE_MATRICES_H
#define RACETAPE_MATRICES_H

#include "racetape/tokens.h"

#include <stdbool.h>

enum {
    RT_MATRIX_UNIT_BYTES = 16,
    RT_MATRIX_PIECES = 8, /* At most. */
};

/* A descriptor as PTX has it, but for the swizzle, which is moved down from bit 62. */
#define RT_MATRIX_START 0, 14
#define RT_MATRIX_LEADING_OFFSET 16, 14
#define RT_MATRIX_STRIDE_OFFSET 32, 14
#define RT_MATRIX_BASE_OFFSET 49, 3
#define RT_MATRIX_SWIZZLE 52, 2

#define RT_MATRIX_GROUPS 0, 6 /* A shape: M or N divided by 8, */
#define RT_MATRIX_DEPTH 6, 3  /* the units along K, */
#define RT_MATRIX_TRANSPOSED 9, 1

struct rt_matrix_piece {
    uint32_t lanes;
    uint32_t unit;          /* The first of one lane. */
    uint32_t count, stride; /* The count is 0 beyond the last piece. */
};

RT_INLINE struct rt_matrix_piece rt_matrix_piece(uint64_t descriptor, uint32_t shape,
                                                 uint32_t index, uint32_t lane) {
    uint32_t swizzle = (uint32_t)rt_unpack(descriptor, RT_MATRIX_SWIZZLE);
    uint32_t shift = swizzle ? 4 - swizzle : 0;
    uint32_t width = 1U << shift; /* Of a row. */
    uint32_t leading = (uint32_t)rt_unpack(descriptor, RT_MATRIX_LEADING_OFFSET);
    uint32_t stride = (uint32_t)rt_unpack(descriptor, RT_MATRIX_STRIDE_OFFSET);
    uint32_t groups = (uint32_t)rt_unpack(shape, RT_MATRIX_GROUPS);
    uint32_t part = lane / 8;
    struct rt_matrix_piece piece = {rt_unpack(shape, RT_MATRIX_DEPTH) > 2 ? UINT32_MAX : UINT16_MAX,
                                    (uint32_t)rt_unpack(descriptor, RT_MATRIX_START) +
                                        lane % 8 * width,
                                    index ? 0 : groups, stride};
    uint32_t depth = (uint32_t)rt_unpack(shape, RT_MATRIX_DEPTH);
    uint32_t tiles = (groups >> shift) * depth;
    bool is_across = swizzle && rt_unpack(shape, RT_MATRIX_TRANSPOSED);
    if (is_across && !((piece.unit | groups | leading | stride) & (width - 1)) &&
        tiles - 1 < RT_WARP_LANES) {
        /* A swizzle only moves units within their row, so each lane can name eight whole rows. */
        uint32_t start = (uint32_t)rt_unpack(descriptor, RT_MATRIX_START);
        struct rt_matrix_piece whole = {UINT32_MAX >> (RT_WARP_LANES - tiles),
                                        start + lane % depth * stride + lane / depth * leading,
                                        index ? 0 : 8 * width, 1};
        return whole;
    }
    if (is_across) {
        piece.unit += index + part * stride;
        piece.count = index < width ? (groups + width - 1 - index) >> shift : 0;
        piece.stride = leading;
    } else {
        piece.unit += (part & (width - 1)) + (part >> shift) * leading;
    }
    piece.unit ^=
        (piece.unit / 8 - (uint32_t)rt_unpack(descriptor, RT_MATRIX_BASE_OFFSET)) & (width - 1);
    return piece;
}

#endif
