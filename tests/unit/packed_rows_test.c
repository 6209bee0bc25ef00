/* The values of a row, and the shapes that are fitted to rows, agree with how it was made. */
#include "format/decode/rows.h"
#include "support/bits.h"
#include "tests/support/unit.h"

enum {
    TRIALS = 50000,
};

struct random_row {
    struct rt_row row;
    uint64_t words[RT_WARP_LANES];
    uint64_t values[RT_WARP_LANES];
};

static int64_t random_value(unsigned bits) {
    return ((int64_t)random_below(UINT32_MAX) - INT32_MAX) / (INT64_C(1) << (32 - bits));
}

static uint32_t random_lanes(void) {
    uint32_t lanes = one_in(2) ? UINT32_MAX : random_below(UINT32_MAX);
    lanes &= one_in(4) ? UINT32_MAX << random_below(32) & UINT32_MAX >> random_below(32) : lanes;
    return lanes ? lanes : 1U << random_below(RT_WARP_LANES);
}

static void pack_offsets(struct random_row *made) {
    struct rt_row *row = &made->row;
    row->rest = made->words;
    row->shift = (uint8_t)random_below(one_in(4) ? 64 : 4);
    unsigned bits = rt_packed_bits(row->per_word);
    unsigned used = 1 + random_below(bits < 32 ? bits : 32);
    for (unsigned i = 0, lane = (unsigned)__builtin_ctz(row->lanes) + 1; lane < RT_WARP_LANES;
         i++, lane++) {
        uint64_t field = (uint64_t)random_value(used);
        made->words[i / row->per_word] |= rt_pack(field, i % row->per_word * bits, bits);
        made->values[lane] += field << row->shift;
    }
}

static void add_breaks(struct random_row *made) {
    made->row.rest = made->words;
    for (unsigned i = 0, first = 0;
         i < RT_ROW_MAX_BREAKS && (first += 1 + random_below(20)) < RT_WARP_LANES; i++) {
        uint64_t jump = (uint64_t)random_value(1 + random_below(31));
        made->words[0] |= 1U << first;
        made->words[(i + 1) / 2] |= rt_pack(jump, i == 1 ? 0 : 32, 31);
        for (unsigned lane = first; lane < RT_WARP_LANES; lane++)
            made->values[lane] += jump;
    }
}

static void make_row(struct random_row *made) {
    static const uint8_t packings[] = {0, 0, 1, 2, 3, 4, 7};
    struct rt_row *row = &made->row;
    *made = (struct random_row){{random_value(1 + random_below(32)) * (one_in(3) ? 1 << 24 : 1),
                                 .lanes = random_lanes(),
                                 .per_word = packings[random_below(sizeof packings)]}};
    row->stride = row->per_word ? 0 : (int32_t)random_value(1 + random_below(31));
    for (int lane = 0; lane < RT_WARP_LANES; lane++)
        made->values[lane] =
            (uint64_t)(row->base + (int64_t)row->stride * (lane - __builtin_ctz(row->lanes)));
    if (row->per_word)
        pack_offsets(made);
    else if (row->lanes == UINT32_MAX && one_in(2))
        add_breaks(made);
    FOR_EACH_BIT (absent, ~row->lanes)
        made->values[absent] = 0;
    int64_t decoded[RT_WARP_LANES];
    rt_row_values(row, decoded);
    assert_memory_equal(decoded, made->values, sizeof decoded);
}

static void expect_shape(const struct placed_shape *found, uint32_t lanes,
                         const uint64_t values[RT_WARP_LANES]) {
    int first = __builtin_ctz(lanes);
    struct rt_shape expected = {0};
    int64_t stride = 0;
    bool is_strided = true;
    FOR_EACH_BIT (lane, lanes) {
        int64_t offset = (int64_t)(values[lane] - values[first]);
        if (!rt_fits_signed(offset, RT_SHAPE_OFFSET))
            continue;
        stride = expected.lanes == 1U << first ? offset / ((int)lane - first) : stride;
        is_strided &= offset == stride * ((int)lane - first);
        expected.lanes |= 1U << lane;
        expected.lowest = offset < expected.lowest ? offset : expected.lowest;
        expected.highest = offset > expected.highest ? offset : expected.highest;
        assert_int_equal(rt_lane_offset(&found->shape, lane), offset);
    }
    assert_int_equal(found->first, values[first]);
    assert_int_equal(found->shape.lanes, expected.lanes);
    assert_true(found->shape.lowest == expected.lowest && found->shape.highest == expected.highest);
    assert_int_equal(!found->shape.offsets, is_strided);
}

static void shapes_are_those_of_the_values(void **state) {
    (void)state;
    seed_random(1);
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        struct random_row addresses;
        struct random_row strides;
        make_row(&addresses);
        make_row(&strides);
        uint32_t round = one_in(2) ? 0 : random_below(one_in(8) ? 1 << 27 : 4);
        uint32_t lanes = one_in(2) ? addresses.row.lanes : random_lanes();
        uint64_t room[SHAPE_OFFSET_WORDS];
        struct placed_shape found;
        fit_rows(&addresses.row, round ? &strides.row : NULL, round, lanes, room, &found);
        uint64_t values[RT_WARP_LANES];
        for (unsigned lane = 0; lane < RT_WARP_LANES; lane++)
            values[lane] = addresses.values[lane] + round * strides.values[lane];
        expect_shape(&found, lanes, values);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(shapes_are_those_of_the_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
