/* The fast path to a warp's offsets agrees with the values of its rows, or declines. */
#include "format/decode/rows.h"
#include "tests/support/unit.h"

enum {
    TRIALS = 50000,
};

struct random_row {
    struct rt_row row;
    uint64_t words[RT_WARP_LANES];
    int64_t values[RT_WARP_LANES];
};

static int64_t random_value(unsigned bits) {
    return ((int64_t)random_below(UINT32_MAX) - INT32_MAX) / (INT64_C(1) << (32 - bits));
}

static void make_row(struct random_row *made) {
    static const uint8_t packings[] = {0, 1, 2, 3, 4, 7};
    struct rt_row *row = &made->row;
    *row = (struct rt_row){random_value(1 + random_below(32)), .lanes = UINT32_MAX,
                           .per_word = packings[random_below(sizeof packings)]};
    row->lanes ^= one_in(4) ? 1U << random_below(RT_WARP_LANES) : 0;
    if (row->per_word) {
        row->rest = made->words;
        row->shift = (uint8_t)random_below(one_in(4) ? 64 : 4);
    } else {
        row->stride = (int32_t)random_value(1 + random_below(31));
    }
    for (unsigned i = 0; i < RT_WARP_LANES; i++)
        made->words[i] = 0;
    unsigned bits = rt_packed_bits(row->per_word);
    unsigned used = 1 + random_below(bits < 32 ? bits : 32);
    for (unsigned i = 0; row->per_word && i < RT_WARP_LANES - 1; i++)
        made->words[i / row->per_word] |=
            rt_pack((uint64_t)random_value(used), i % row->per_word * bits, bits);
    rt_row_values(row, made->values);
}

static void expect_offsets(const struct row_offsets *found, const uint64_t values[RT_WARP_LANES]) {
    int64_t lowest = 0;
    int64_t highest = 0;
    bool is_strided = true;
    for (int lane = 0; lane < RT_WARP_LANES; lane++) {
        int64_t offset = (int64_t)(values[lane] - values[0]);
        assert_true(rt_fits_signed(offset, RT_SHAPE_OFFSET));
        assert_int_equal(found->halves[lane], rt_pack((uint64_t)offset, RT_SHAPE_OFFSET));
        lowest = offset < lowest ? offset : lowest;
        highest = offset > highest ? offset : highest;
        is_strided &= offset == (int64_t)found->stride * lane;
    }
    assert_true(found->lowest == lowest && found->highest == highest);
    assert_int_equal(found->is_strided, is_strided);
}

static void offsets_are_those_of_the_values(void **state) {
    (void)state;
    seed_random(1);
    unsigned accepted = 0;
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        struct random_row addresses;
        struct random_row strides;
        make_row(&addresses);
        make_row(&strides);
        uint32_t round = random_below(one_in(8) ? 1 << 27 : 4);
        struct row_offsets found;
        if (!find_row_offsets(&addresses.row, round ? &strides.row : NULL, round, &found))
            continue;
        uint64_t values[RT_WARP_LANES];
        for (unsigned lane = 0; lane < RT_WARP_LANES; lane++)
            values[lane] =
                (uint64_t)addresses.values[lane] + round * (uint64_t)strides.values[lane];
        expect_offsets(&found, values);
        accepted++;
    }
    assert_in_range(accepted, TRIALS / 4, TRIALS * 3 / 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(offsets_are_those_of_the_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
