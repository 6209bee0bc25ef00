/* Decodes the rows that recorder/device/rows.h writes. */
#include "format/decode/rows.h"

#include "support/bits.h"

#include <stddef.h>
#include <stdlib.h>

enum {
    REACH_BITS = 30, /* Of RT_SHAPE_OFFSET, without its sign. */
    REACH = 1 << REACH_BITS,
};

#define OUTER_LANES (1U | 1U << (RT_WARP_LANES - 1))

static inline const uint64_t *skip_offsets(const uint64_t *words, const uint64_t *end,
                                           struct rt_row *row) {
    if (!row->per_word || row->per_word * rt_packed_bits(row->per_word) > 63)
        return NULL;
    row->rest = words;
    int others = 31 - __builtin_clz(row->lanes) - __builtin_ctz(row->lanes);
    ptrdiff_t count = (others + row->per_word - 1) / row->per_word;
    return count <= end - words ? words + count : NULL;
}

static const uint64_t *read_short_row(const uint64_t *words, const uint64_t *end,
                                      struct rt_row *row) {
    uint64_t first = *words++;
    uint64_t form = rt_unpack(first, RT_ROW_FORM);
    row->base = (int64_t)rt_unpack(first, RT_SHORT_ROW_BASE);
    if (form == RT_ROW_SHORT_PACKED) {
        row->shift = (uint8_t)rt_unpack(first, RT_SHORT_ROW_SHIFT);
        row->per_word = (uint8_t)rt_unpack(first, RT_SHORT_ROW_PER_WORD);
        return skip_offsets(words, end, row);
    }
    row->stride = (int32_t)rt_unpack_signed(first, RT_SHORT_ROW_STRIDE);
    if (form == RT_ROW_SHORT_STRIDED)
        return words;
    if (form != RT_ROW_SHORT_BROKEN || words == end)
        return NULL;
    row->rest = words;
    int breaks = __builtin_popcount((uint32_t)rt_unpack(*words, RT_ROW_BREAKS));
    return breaks <= RT_ROW_MAX_BREAKS && breaks / 2 < end - words ? words + 1 + breaks / 2 : NULL;
}

const uint64_t *rt_read_row(const uint64_t *words, const uint64_t *end, struct rt_row *row) {
    if (words == end)
        return NULL;
    uint64_t form = rt_unpack(words[0], RT_ROW_FORM);
    *row = (struct rt_row){rt_unpack_signed(words[0], RT_ROW_BASE), .lanes = UINT32_MAX};
    if (form == RT_ROW_UNIFORM)
        return words + 1;
    if (form > RT_ROW_PACKED)
        return read_short_row(words, end, row);
    if (end - words < 2 || !(row->lanes = (uint32_t)rt_unpack(words[1], RT_ROW_LANES)))
        return NULL;
    if (form == RT_ROW_STRIDED) {
        row->stride = (int32_t)rt_unpack_signed(words[1], RT_ROW_STRIDE);
        return words + 2;
    }
    row->shift = (uint8_t)rt_unpack(words[1], RT_ROW_SHIFT);
    row->per_word = (uint8_t)rt_unpack(words[1], RT_ROW_PER_WORD);
    return skip_offsets(words + 2, end, row);
}

static void add_jumps(const uint64_t *words, int64_t values[RT_WARP_LANES]) {
    uint32_t breaks = (uint32_t)rt_unpack(words[0], RT_ROW_BREAKS);
    for (unsigned i = 0; breaks; i++, breaks &= breaks - 1) {
        int64_t jump = i == 0   ? rt_unpack_signed(words[0], RT_ROW_FIRST_JUMP)
                       : i == 1 ? rt_unpack_signed(words[1], RT_ROW_SECOND_JUMP)
                                : rt_unpack_signed(words[1], RT_ROW_THIRD_JUMP);
        for (int lane = __builtin_ctz(breaks); lane < RT_WARP_LANES; lane++)
            values[lane] += jump;
    }
}

static void unpack(const struct rt_row *row, unsigned first, int64_t values[RT_WARP_LANES]) {
    unsigned last = 31 - (unsigned)__builtin_clz(row->lanes);
    unsigned bits = rt_packed_bits(row->per_word);
    const uint64_t *word = row->rest;
    values[first] = row->base;
    for (unsigned lane = first + 1; lane <= last; word++)
        for (unsigned field = 0; field < row->per_word && lane <= last; field++)
            values[lane++] =
                (int64_t)((uint64_t)row->base +
                          ((uint64_t)rt_unpack_signed(*word, field * bits, bits) << row->shift));
}

void rt_row_values(const struct rt_row *row, int64_t values[RT_WARP_LANES]) {
    int first = __builtin_ctz(row->lanes);
    if (row->per_word)
        unpack(row, (unsigned)first, values);
    else
        for (int lane = 0; lane < RT_WARP_LANES; lane++)
            values[lane] = row->base + (int64_t)row->stride * (lane - first);
    if (row->rest && !row->per_word)
        add_jumps(row->rest, values);
    FOR_EACH_BIT (absent, ~row->lanes)
        values[absent] = 0;
}

/* The fast path. Its loops have fixed counts and 32-bit values, so that the compiler unrolls or
 * vectorises them. */

static inline __attribute__((always_inline)) void
unpack_fields(const uint64_t *restrict words, unsigned per_word, int32_t *restrict fields) {
    unsigned bits = rt_packed_bits(per_word);
    fields[0] = 0;
#pragma GCC unroll 31
    for (unsigned i = 0; i < RT_WARP_LANES - 1; i++)
        fields[i + 1] = (int32_t)rt_unpack_signed(words[i / per_word], i % per_word * bits, bits);
}

static bool unpack_row(const struct rt_row *row, int32_t fields[RT_WARP_LANES]) {
    switch (row->per_word) {
    case 7:
        unpack_fields(row->rest, 7, fields);
        return true;
    case 4:
        unpack_fields(row->rest, 4, fields);
        return true;
    case 3:
        unpack_fields(row->rest, 3, fields);
        return true;
    case 2:
        unpack_fields(row->rest, 2, fields);
        return true;
    default:
        return false;
    }
}

/* This and the next two return a bound on the size of the offsets, which are of no use unless it is
 * below REACH. */
static uint64_t packed_offsets(const struct rt_row *row, int32_t offsets[RT_WARP_LANES]) {
    unsigned shift = row->shift;
    if (shift >= REACH_BITS || !unpack_row(row, offsets))
        return REACH;
    int32_t spread = 0;
    for (unsigned lane = 0; lane < RT_WARP_LANES; lane++) {
        spread |= offsets[lane] ^ offsets[lane] >> 31;
        offsets[lane] = (int32_t)((uint32_t)offsets[lane] << shift);
    }
    return ((uint64_t)spread + 1) << shift;
}

static uint64_t strided_offsets(const struct rt_row *row, int32_t offsets[RT_WARP_LANES]) {
    uint32_t stride = (uint32_t)row->stride;
    for (uint32_t lane = 0; lane < RT_WARP_LANES; lane++)
        offsets[lane] = (int32_t)(stride * lane);
    return (uint64_t)llabs(row->stride) * RT_WARP_LANES;
}

static uint64_t offsets_of_row(const struct rt_row *row, int32_t offsets[RT_WARP_LANES]) {
    if ((row->lanes & OUTER_LANES) != OUTER_LANES || (row->rest && !row->per_word))
        return REACH;
    uint64_t bound = row->rest ? packed_offsets(row, offsets) : strided_offsets(row, offsets);
    if (bound >= REACH)
        return REACH;
    FOR_EACH_BIT (lane, ~row->lanes)
        offsets[lane] = (int32_t)-row->base;
    return bound + (~row->lanes ? (uint64_t)llabs(row->base) : 0);
}

static bool are_strided(const int32_t offsets[RT_WARP_LANES]) {
    for (int lane = 2; lane < RT_WARP_LANES; lane++)
        if (offsets[lane] != (int64_t)offsets[1] * lane)
            return false;
    return true;
}

static void describe(const int32_t *restrict values, struct row_offsets *restrict offsets) {
    int32_t lowest = 0;
    int32_t highest = 0;
    for (unsigned lane = 0; lane < RT_WARP_LANES; lane++) {
        lowest = values[lane] < lowest ? values[lane] : lowest;
        highest = values[lane] > highest ? values[lane] : highest;
        offsets->halves[lane] = (uint32_t)values[lane] & (uint32_t)rt_field_max(RT_SHAPE_OFFSET);
    }
    offsets->lowest = lowest;
    offsets->highest = highest;
    offsets->is_strided = are_strided(values);
    offsets->stride = values[1];
}

bool find_row_offsets(const struct rt_row *addresses, const struct rt_row *strides, uint32_t round,
                      struct row_offsets *offsets) {
    int32_t values[RT_WARP_LANES];
    uint64_t bound = offsets_of_row(addresses, values);
    if (bound >= REACH)
        return false;
    if (strides) {
        int32_t moves[RT_WARP_LANES];
        uint64_t bound_of_moves = offsets_of_row(strides, moves);
        if (bound_of_moves >= REACH || bound + round * bound_of_moves >= REACH)
            return false;
        for (unsigned lane = 0; lane < RT_WARP_LANES; lane++)
            values[lane] += (int32_t)round * moves[lane];
    }
    describe(values, offsets);
    return true;
}
