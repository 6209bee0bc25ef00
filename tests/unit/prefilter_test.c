/* The prefilter against a comparison of all pairs. */
#include "analyzer/interval/prefilter.h"
#include "tests/support/unit.h"

enum {
    ACCESSES = 3,
    ROUNDS = 5000,
};

static struct access random_access(bool is_aligned) {
    static const enum mode modes[] = {MODE_READ, MODE_READ, MODE_WRITE, MODE_ATOMIC};
    uint32_t unit = is_aligned ? 4 : 1;
    struct access access = {
        .address = SHARED_BASE + 4096 + (uint64_t)unit * random_below(64),
        .shape = {.lanes = random_subset(UINT32_MAX) & (one_in(2) ? UINT32_MAX : 0x80000003),
                  .lane_stride = (int32_t)(unit * random_below(9)) - 8},
        .stride = (int32_t)(unit * random_below(64)) - 64,
        .count = 1 + random_below(3),
        .width = is_aligned ? unit : 1 + random_below(8),
        .usage = usage_of(0, modes[random_below(4)]),
        .warp = random_below(2) * 31,
    };
    access.shape.lanes += !access.shape.lanes;
    int64_t last = rt_lane_offset(&access.shape, 31 - (unsigned)__builtin_clz(access.shape.lanes));
    *(last < 0 ? &access.shape.lowest : &access.shape.highest) = last;
    return access;
}

static bool conflict(const struct access *a, const struct access *b, enum reach reach) {
    if (a->usage == b->usage && usage_mode(a->usage) != MODE_WRITE)
        return false;
    FOR_EACH_BIT (left, a->shape.lanes)
        FOR_EACH_BIT (right, b->shape.lanes)
            for (uint32_t i = 0; i < a->count * b->count; i++)
                if ((reach == REACH_WARP ? left != right : a->warp != b->warp) &&
                    overlap(range_of_lane(a, left, i % a->count),
                            range_of_lane(b, right, i / a->count)))
                    return true;
    return false;
}

static void clears_no_conflict_and_all_else_that_is_aligned(void **state) {
    (void)state;
    struct site site = {.scope = RT_SCOPE_BLOCK};
    struct site_table table = {.sites = {&site, 1}};
    struct prefilter prefilter = {0};
    unsigned cleared = 0;
    seed_random(1);
    for (unsigned round = 0; round < ROUNDS; round++) {
        bool is_aligned = one_in(2);
        struct access accesses[ACCESSES];
        for (size_t i = 0; i < ACCESSES; i++)
            accesses[i] = random_access(is_aligned);
        enum reach reach = one_in(2) ? REACH_WARP : REACH_BLOCK;
        bool has_conflict = false;
        for (size_t a = 0; a < ACCESSES; a++)
            for (size_t b = a; b < ACCESSES; b++)
                has_conflict |= conflict(&accesses[a], &accesses[b], reach);
        bool clears = prefilter_clears(&prefilter, &table, accesses, (const uint32_t[]){0, 1, 2},
                                       ACCESSES, reach);
        assert_false(clears && has_conflict);
        assert_true(clears || has_conflict || !is_aligned);
        cleared += clears;
    }
    assert_in_range(cleared, ROUNDS / 10, ROUNDS - ROUNDS / 10);
    RELEASE(prefilter.cells);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clears_no_conflict_and_all_else_that_is_aligned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
