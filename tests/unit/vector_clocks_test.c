/* Clocks that share their subtrees, against plain arrays. */
#include "analyzer/clocks/vector_clocks.h"
#include "tests/support/unit.h"

enum {
    CLOCKS = 6,
    ENTRIES = 3000,
};

static void raise_at_random(struct clock_pool *pool, vclock *clock, uint32_t *array,
                            uint32_t time) {
    struct clock_part part = {random_below(ENTRIES), random_below(2), random_subset(UINT32_MAX)};
    uint64_t width = part.height ? 32 : 1;
    clock_raise(pool, clock, part, time);
    for (uint64_t i = 0; i < ENTRIES; i++)
        if (i / width / 32 == part.index / width / 32 && (part.branches >> i / width % 32 & 1))
            array[i] = time > array[i] ? time : array[i];
}

static void persistent_clocks_equal_arrays(void **state) {
    (void)state;
    static uint32_t arrays[CLOCKS][ENTRIES];
    vclock clocks[CLOCKS] = {0};
    struct clock_pool pool = {0};
    clock_pool_reset(&pool, ENTRIES, false);
    seed_random(1);
    for (uint32_t time = 1; time < 2000; time++) {
        uint32_t a = random_below(CLOCKS);
        uint32_t b = random_below(CLOCKS);
        raise_at_random(&pool, &clocks[b], arrays[b], 1 + random_below(time));
        clock_join(&pool, &clocks[a], clocks[b]);
        for (uint64_t i = 0; i < ENTRIES; i++) {
            uint32_t *entry = &arrays[a][i];
            *entry = arrays[b][i] > *entry ? arrays[b][i] : *entry;
            assert_true(clock_lacks(&pool, clocks[a], one_entry(i), *entry) &&
                        (!*entry || !clock_lacks(&pool, clocks[a], one_entry(i), *entry - 1)));
        }
    }
    for (size_t i = 0; i < CLOCKS; i++)
        clock_set(&pool, &clocks[i], 0);
    assert_true(is_pool_unused(&pool));
    clock_pool_release(&pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(persistent_clocks_equal_arrays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
