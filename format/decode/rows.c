/* Decodes the rows that recorder/device/rows.h writes. Most loops have fixed counts and 32-bit
 * values, so that the compiler unrolls or vectorises them. */
#include "format/decode/rows.h"

#include "support/bits.h"

#include <stdlib.h>
#include <string.h>

enum {
    REACH_BITS = 30, /* Of RT_SHAPE_OFFSET, without its sign. */
    REACH = 1 << REACH_BITS,
    FAR_BITS = 40, /* Beyond all strides and jumps of a row. */
};

#define OUTER_LANES (1U | 1U << (RT_WARP_LANES - 1))

/* Few processors can shift each element of a vector by its own count. */
#define FOUR_BITS(first) 1U << (first), 2U << (first), 4U << (first), 8U << (first)
static const uint32_t LANE_BITS[RT_WARP_LANES] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),
                                                  FOUR_BITS(12), FOUR_BITS(16), FOUR_BITS(20),
                                                  FOUR_BITS(24), FOUR_BITS(28)};

/* All ones or none. */
static inline int32_t mask_of_lane(uint32_t lanes, unsigned lane) {
    return -(int32_t)((lanes & LANE_BITS[lane]) != 0);
}

uint32_t lanes_with_bits(const uint32_t values[RT_WARP_LANES], uint32_t bits) {
    uint32_t lanes = 0;
    FOR_ALL_LANES (lane)
        lanes |= -(uint32_t)((values[lane] & bits) != 0) & LANE_BITS[lane];
    return lanes;
}

const uint64_t *rt_read_row(const uint64_t *words, const uint64_t *end, struct rt_row *row) {
    return words == end ? NULL : read_row(words, end, row);
}

static int32_t jump_of(const uint64_t *words, unsigned index) {
    return (int32_t)(index == 0   ? rt_unpack_signed(words[0], RT_ROW_FIRST_JUMP)
                     : index == 1 ? rt_unpack_signed(words[1], RT_ROW_SECOND_JUMP)
                                  : rt_unpack_signed(words[1], RT_ROW_THIRD_JUMP));
}

static uint32_t breaks_of(const struct rt_row *row) {
    return row->rest ? (uint32_t)rt_unpack(*row->rest, RT_ROW_BREAKS) : 0;
}

static ALWAYS_INLINE void unpack_fields(const uint64_t *restrict words, unsigned per_word,
                                        uint32_t lanes, int32_t *restrict fields) {
    unsigned bits = rt_packed_bits(per_word);
    if ((lanes & OUTER_LANES) == OUTER_LANES) {
        fields[0] = 0;
#pragma GCC unroll 31
        for (unsigned i = 0; i < RT_WARP_LANES - 1; i++)
            fields[i + 1] =
                (int32_t)rt_unpack_signed(words[i / per_word], i % per_word * bits, bits);
        return;
    }
    memset(fields, 0, RT_WARP_LANES * sizeof *fields);
    const int32_t *last = fields + 31 - __builtin_clz(lanes);
    for (int32_t *field = fields + __builtin_ctz(lanes) + 1; field <= last; words++)
#pragma GCC unroll 7
        for (unsigned i = 0; i < per_word; i++)
            *field++ = (int32_t)rt_unpack_signed(*words, i * bits, bits);
}

/* The last word's unused fields may be written beyond the lanes. */
typedef int32_t lane_fields[RT_WARP_LANES + 8];

/* False if the fields are too wide. */
static bool unpack_row(const struct rt_row *row, lane_fields fields) {
    if (row->per_word == 7)
        unpack_fields(row->rest, 7, row->lanes, fields);
    else if (row->per_word == 4)
        unpack_fields(row->rest, 4, row->lanes, fields);
    else if (row->per_word == 3)
        unpack_fields(row->rest, 3, row->lanes, fields);
    else if (row->per_word == 2)
        unpack_fields(row->rest, 2, row->lanes, fields);
    else
        return false;
    return true;
}

static void packed_values(const struct rt_row *row, int64_t *restrict values) {
    lane_fields fields;
    uint64_t base = (uint64_t)row->base;
    unsigned shift = row->shift;
    if (unpack_row(row, fields)) {
        FOR_ALL_LANES (lane)
            values[lane] = (int64_t)(base + ((uint64_t)(int64_t)fields[lane] << shift));
        return;
    }
    int first = __builtin_ctz(row->lanes);
    values[first] = row->base;
    for (int lane = first + 1; lane <= 31 - __builtin_clz(row->lanes); lane++) {
        int64_t field = rt_unpack_signed(row->rest[lane - first - 1], 0, rt_packed_bits(1));
        values[lane] = (int64_t)(base + ((uint64_t)field << shift));
    }
}

static void strided_values(const struct rt_row *row, int64_t *restrict values) {
    int64_t stride = row->stride;
    int64_t value = row->base - stride * __builtin_ctz(row->lanes);
    for (unsigned lane = 0; lane < RT_WARP_LANES; lane++, value += stride)
        values[lane] = value;
    unsigned index = 0;
    FOR_EACH_BIT (first, breaks_of(row)) {
        int32_t jump = jump_of(row->rest, index++);
        for (unsigned lane = first; lane < RT_WARP_LANES; lane++)
            values[lane] += jump;
    }
}

void rt_row_values(const struct rt_row *row, int64_t values[RT_WARP_LANES]) {
    if (row->per_word)
        packed_values(row, values);
    else
        strided_values(row, values);
    FOR_EACH_BIT (absent, ~row->lanes)
        values[absent] = 0;
}

static bool are_strided(const int32_t offsets[RT_WARP_LANES], uint32_t lanes, int32_t stride) {
    int first = __builtin_ctz(lanes);
    int last = 31 - __builtin_clz(lanes);
    if (offsets[last] != (int64_t)stride * (last - first))
        return false;
    int32_t deviations = 0;
    uint32_t expected = -(uint32_t)stride * (uint32_t)first;
    for (unsigned lane = 0; lane < RT_WARP_LANES; lane++, expected += (uint32_t)stride)
        deviations |= (offsets[lane] ^ (int32_t)expected) & mask_of_lane(lanes, lane);
    return !deviations;
}

/* The offsets count from the first of the lanes, and the other lanes have 0. */
static void describe(const int32_t *restrict offsets, uint32_t lanes, uint64_t *restrict room,
                     struct rt_shape *shape) {
    uint32_t others = lanes & (lanes - 1);
    int gap = others ? __builtin_ctz(others) - __builtin_ctz(lanes) : 0;
    int32_t stride = offsets[__builtin_ctz(lanes) + gap];
    stride = gap > 1 ? stride / gap : stride;
    if (are_strided(offsets, lanes, stride)) {
        *shape = strided_shape(lanes, stride);
        return;
    }
    int32_t lowest = 0;
    int32_t highest = 0;
    uint32_t halves[RT_WARP_LANES];
    FOR_ALL_LANES (lane) {
        lowest = offsets[lane] < lowest ? offsets[lane] : lowest;
        highest = offsets[lane] > highest ? offsets[lane] : highest;
        halves[lane] = (uint32_t)offsets[lane] & (uint32_t)rt_field_max(RT_SHAPE_OFFSET);
    }
    *shape = (struct rt_shape){lanes, 0, room, lowest, highest};
    if (lanes == UINT32_MAX) {
        memcpy(room, halves, sizeof halves);
        return;
    }
    char *next = (char *)room;
    FOR_EACH_BIT (lane, lanes)
        next = (char *)memcpy(next, &halves[lane], sizeof *halves) + sizeof *halves;
    memset(next, 0, sizeof *halves);
}

void fit_values(const int64_t values[RT_WARP_LANES], uint32_t lanes,
                uint64_t room[SHAPE_OFFSET_WORDS], struct placed_shape *found) {
    int32_t offsets[RT_WARP_LANES] = {0};
    uint64_t base = (uint64_t)(found->first = values[__builtin_ctz(lanes)]);
    FOR_EACH_BIT (lane, lanes) {
        int64_t offset = (int64_t)((uint64_t)values[lane] - base);
        if (rt_fits_signed(offset, RT_SHAPE_OFFSET))
            offsets[lane] = (int32_t)offset;
        else
            lanes &= ~(1U << lane);
    }
    describe(offsets, lanes, room, &found->shape);
}

/* This and the next two give offsets from the row's base. They return a bound on the size of those,
 * which are of no use unless it is below REACH. */
static uint64_t packed_offsets(const struct rt_row *row, lane_fields offsets) {
    unsigned shift = row->shift;
    if (shift >= REACH_BITS || !unpack_row(row, offsets))
        return REACH;
    int32_t spread = (1 << (rt_packed_bits(row->per_word) - 1)) - 1;
    if ((uint64_t)spread << shift >= REACH / 64) {
        spread = 0;
        FOR_ALL_LANES (lane)
            spread |= offsets[lane] ^ offsets[lane] >> 31;
    }
    FOR_ALL_LANES (lane)
        offsets[lane] = (int32_t)((uint32_t)offsets[lane] << shift);
    return ((uint64_t)spread + 1) << shift;
}

static uint64_t strided_offsets(const struct rt_row *row, lane_fields offsets) {
    uint32_t stride = (uint32_t)row->stride;
    uint32_t offset = -stride * (uint32_t)__builtin_ctz(row->lanes);
    for (unsigned lane = 0; lane < RT_WARP_LANES; lane++, offset += stride)
        offsets[lane] = (int32_t)offset;
    uint64_t bound = (uint64_t)llabs(row->stride) * RT_WARP_LANES;
    unsigned index = 0;
    FOR_EACH_BIT (first, breaks_of(row)) {
        int32_t jump = jump_of(row->rest, index++);
        bound += (uint64_t)llabs(jump);
        FOR_ALL_LANES (lane)
            offsets[lane] =
                (int32_t)((uint32_t)offsets[lane] + (uint32_t)((int)lane >= (int)first ? jump : 0));
    }
    return bound;
}

static uint64_t offsets_of_row(const struct rt_row *row, uint32_t lanes, lane_fields offsets) {
    uint64_t bound = row->per_word ? packed_offsets(row, offsets) : strided_offsets(row, offsets);
    if (bound >= REACH || !(lanes & ~row->lanes))
        return bound;
    FOR_EACH_BIT (lane, lanes & ~row->lanes)
        offsets[lane] = (int32_t)-row->base;
    return bound + (uint64_t)llabs(row->base);
}

/* As fit_rows, but far quicker than through the values. False unless all lanes are within reach. */
static bool fit_near_rows(const struct rt_row *addresses, const struct rt_row *strides,
                          uint32_t round, uint32_t lanes, uint64_t *room,
                          struct placed_shape *found) {
    lane_fields offsets;
    uint64_t bound = offsets_of_row(addresses, lanes, offsets);
    if (bound >= REACH / 2)
        return false;
    uint64_t base = (uint64_t)addresses->base;
    if (strides) {
        lane_fields moves;
        uint64_t bound_of_moves = offsets_of_row(strides, lanes, moves);
        if (bound_of_moves >= REACH || bound + round * bound_of_moves >= REACH / 2)
            return false;
        FOR_ALL_LANES (lane)
            offsets[lane] += (int32_t)round * moves[lane];
        base += round * (uint64_t)strides->base;
    }
    int32_t first = offsets[__builtin_ctz(lanes)];
    found->first = (int64_t)(base + (uint64_t)(int64_t)first);
    if (first || lanes != UINT32_MAX)
        FOR_ALL_LANES (lane)
            offsets[lane] = (offsets[lane] - first) & mask_of_lane(lanes, lane);
    describe(offsets, lanes, room, &found->shape);
    return true;
}

/* Then the zeros of absent lanes, as of redundant accesses, are out of the others' reach. */
static bool is_far_from_zero(const struct rt_row *row) {
    unsigned offset_bits = row->per_word ? rt_packed_bits(row->per_word) + row->shift : 0;
    return row->base >> FAR_BITS > 0 && offset_bits <= FAR_BITS;
}

void fit_rows(const struct rt_row *addresses, const struct rt_row *strides, uint32_t round,
              uint32_t lanes, uint64_t room[SHAPE_OFFSET_WORDS], struct placed_shape *found) {
    if (!strides && (lanes & ~addresses->lanes) && is_far_from_zero(addresses)) {
        lanes = lanes_like_first(lanes, addresses->lanes);
        if (!(lanes & addresses->lanes)) {
            *found = (struct placed_shape){0, {lanes}};
            return;
        }
    }
    if (fit_near_rows(addresses, strides, round, lanes, room, found))
        return;
    int64_t values[RT_WARP_LANES];
    rt_row_values(addresses, values);
    if (strides) {
        int64_t moves[RT_WARP_LANES];
        rt_row_values(strides, moves);
        FOR_ALL_LANES (lane)
            values[lane] = (int64_t)((uint64_t)values[lane] + round * (uint64_t)moves[lane]);
    }
    fit_values(values, lanes, room, found);
}
