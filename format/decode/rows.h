/* Rows: the values of one cell of a log entry in all lanes of a warp.
 *
 * racetape/logs.h declares the general way to read them. This has its first step inline, and adds a
 * fast path from a row straight to the offsets of a shape, for offsets that fit 31 bits. Kernels
 * with irregular addresses send little else. */
#ifndef RACETAPE_DECODE_ROWS_H
#define RACETAPE_DECODE_ROWS_H

#include "format/decode/shapes.h"
#include "racetape/logs.h"
#include "support/bits.h"

#include <stddef.h>

static ALWAYS_INLINE const uint64_t *skip_offsets(const uint64_t *words, const uint64_t *end,
                                                  struct rt_row *row) {
    /* 256 divided by each valid count of fields in a word, rounded up. A division is slow. */
    static const uint16_t reciprocals[] = {0, 256, 128, 86, 64, 0, 0, 37};
    row->rest = words;
    int others = 31 - __builtin_clz(row->lanes) - __builtin_ctz(row->lanes);
    ptrdiff_t count = (others + row->per_word - 1) * reciprocals[row->per_word] >> 8;
    return reciprocals[row->per_word] && count <= end - words ? words + count : NULL;
}

static ALWAYS_INLINE const uint64_t *skip_jumps(const uint64_t *words, const uint64_t *end,
                                                struct rt_row *row) {
    if (words == end)
        return NULL;
    row->rest = words;
    uint32_t first_on = (uint32_t)rt_unpack(*words, RT_ROW_BREAKS);
    uint32_t second_on = first_on & (first_on - 1);
    uint32_t third_on = second_on & (second_on - 1);
    ptrdiff_t count = second_on ? 2 : 1;
    return !(third_on & (third_on - 1)) && count <= end - words ? words + count : NULL;
}

static inline bool is_one_word(uint64_t first) {
    return (1U << RT_ROW_UNIFORM | 1U << RT_ROW_SHORT_STRIDED) >> rt_unpack(first, RT_ROW_FORM) & 1;
}

static inline struct rt_row one_word_row(uint64_t word) {
    bool is_uniform = rt_unpack(word, RT_ROW_FORM) == RT_ROW_UNIFORM;
    return (struct rt_row){
        is_uniform ? rt_unpack_signed(word, RT_ROW_BASE)
                   : (int64_t)rt_unpack(word, RT_SHORT_ROW_BASE),
        .lanes = UINT32_MAX,
        .stride = is_uniform ? 0 : (int32_t)rt_unpack_signed(word, RT_SHORT_ROW_STRIDE)};
}

/* As rt_read_row, where `words` is before `end`. */
static ALWAYS_INLINE const uint64_t *read_row(const uint64_t *words, const uint64_t *end,
                                              struct rt_row *row) {
    uint64_t first = *words++;
    uint64_t form = rt_unpack(first, RT_ROW_FORM);
    if (is_one_word(first)) {
        *row = one_word_row(first);
        return words;
    }
    *row = (struct rt_row){rt_unpack_signed(first, RT_ROW_BASE), .lanes = UINT32_MAX};
    if (form > RT_ROW_PACKED) {
        row->base = (int64_t)rt_unpack(first, RT_SHORT_ROW_BASE);
        if (form == RT_ROW_SHORT_PACKED) {
            row->shift = (uint8_t)rt_unpack(first, RT_SHORT_ROW_SHIFT);
            row->per_word = (uint8_t)rt_unpack(first, RT_SHORT_ROW_PER_WORD);
            return skip_offsets(words, end, row);
        }
        row->stride = (int32_t)rt_unpack_signed(first, RT_SHORT_ROW_STRIDE);
        return form == RT_ROW_SHORT_BROKEN ? skip_jumps(words, end, row) : NULL;
    }
    if (words == end || !(row->lanes = (uint32_t)rt_unpack(*words, RT_ROW_LANES)))
        return NULL;
    if (form == RT_ROW_STRIDED) {
        row->stride = (int32_t)rt_unpack_signed(*words, RT_ROW_STRIDE);
        return words + 1;
    }
    row->shift = (uint8_t)rt_unpack(*words, RT_ROW_SHIFT);
    row->per_word = (uint8_t)rt_unpack(*words, RT_ROW_PER_WORD);
    return skip_offsets(words + 1, end, row);
}

/* As read_row, if the row itself is not wanted. */
static ALWAYS_INLINE const uint64_t *skip_row(const uint64_t *words, const uint64_t *end) {
    struct rt_row row;
    return is_one_word(*words) ? words + 1 : read_row(words, end, &row);
}

/* Then each of its lanes has the base. */
static inline bool is_constant(const struct rt_row *row) {
    return !row->rest && !row->stride;
}

/* Of `lanes`, those that are on the same side of `mask` as the first. */
static inline uint32_t lanes_like_first(uint32_t lanes, uint32_t mask) {
    return lanes & (lanes & -lanes & mask ? mask : ~mask);
}

/* The lanes whose values have one of the bits. */
uint32_t lanes_with_bits(const uint32_t values[RT_WARP_LANES], uint32_t bits);

/* The values of some lanes: that of the first, and where the others lie from there. */
struct placed_shape {
    int64_t first;
    struct rt_shape shape;
};

enum {
    SHAPE_OFFSET_WORDS = RT_WARP_LANES / 2,
};

/* Both take those of `lanes` that are within reach of the first. A shape that is not strided points
 * to `room`. The second is for `addresses` plus `round` times `strides`, which may be NULL. */
void fit_values(const int64_t values[RT_WARP_LANES], uint32_t lanes,
                uint64_t room[SHAPE_OFFSET_WORDS], struct placed_shape *found);
void fit_rows(const struct rt_row *addresses, const struct rt_row *strides, uint32_t round,
              uint32_t lanes, uint64_t room[SHAPE_OFFSET_WORDS], struct placed_shape *found);

#endif
