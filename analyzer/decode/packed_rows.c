/* Loops have fixed counts and 32-bit values, so that the compiler unrolls or vectorises them. */
#include "analyzer/decode/packed_rows.h"

#include "analyzer/base/memory.h"

enum {
    REACH_BITS = 30, /* Of RT_SHAPE_OFFSET, without its sign. */
    REACH = 1 << REACH_BITS,
};

#define OUTER_LANES (1U | 1U << (RT_WARP_LANES - 1))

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

static void describe(const int32_t *restrict values, struct warp_offsets *restrict offsets) {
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

bool find_warp_offsets(const struct rt_row *addresses, const struct rt_row *strides, uint32_t round,
                       struct warp_offsets *offsets) {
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
