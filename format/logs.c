/* Decodes the rows that recorder/device/rows.h writes. */
#include "racetape/logs.h"

#include <stddef.h>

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
    for (uint32_t absent = ~row->lanes; absent; absent &= absent - 1)
        values[__builtin_ctz(absent)] = 0;
}
