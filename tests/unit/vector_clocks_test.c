/* Clocks that share their subtrees, against plain arrays. */
#include "analyzer/clocks/vector_clocks.h"
#include "support/bits.h"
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

static void join_arrays(uint32_t *array, const uint32_t *more) {
    for (size_t i = 0; i < ENTRIES; i++)
        array[i] = more[i] > array[i] ? more[i] : array[i];
}

static void compare(const struct clock_pool *pool, vclock clock, const uint32_t *array) {
    for (uint64_t i = 0; i < ENTRIES; i++)
        assert_true(clock_lacks(pool, clock, one_entry(i), array[i]) &&
                    (!array[i] || !clock_lacks(pool, clock, one_entry(i), array[i] - 1)));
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
        join_arrays(arrays[a], arrays[b]);
        compare(&pool, clocks[a], arrays[a]);
    }
    for (size_t i = 0; i < CLOCKS; i++)
        clock_set(&pool, &clocks[i], 0);
    assert_true(is_pool_unused(&pool));
    clock_pool_release(&pool);
}

/* Clocks with one owner change in place, which their copies must not see. */
static void the_lanes_of_a_warp_change_alone_or_together(void **state) {
    (void)state;
    static uint32_t arrays[CLOCK_BRANCHES][ENTRIES];
    vclock clocks[CLOCK_BRANCHES] = {0};
    struct clock_pool pool = {0};
    clock_pool_reset(&pool, ENTRIES, false);
    seed_random(2);
    for (uint32_t time = 1; time < 300; time++) {
        uint32_t array[ENTRIES] = {0};
        vclock more = 0;
        uint32_t sources = one_in(2) ? random_subset(UINT32_MAX) : 0;
        join_each(&pool, &more, clocks, sources);
        FOR_EACH_BIT (lane, sources)
            join_arrays(array, arrays[lane]);
        raise_at_random(&pool, &more, array, time);
        uint32_t targets = random_subset(UINT32_MAX);
        bool sets = one_in(4);
        merge_into_each(&pool, clocks, targets, sets ? clock_set : clock_join, more);
        clock_set(&pool, &more, 0);
        FOR_EACH_BIT (lane, targets) {
            if (sets)
                memset(arrays[lane], 0, sizeof array);
            join_arrays(arrays[lane], array);
        }
        for (size_t lane = time % 4; lane < CLOCK_BRANCHES; lane += 4)
            compare(&pool, clocks[lane], arrays[lane]);
    }
    merge_into_each(&pool, clocks, UINT32_MAX, clock_set, 0);
    assert_true(is_pool_unused(&pool));
    clock_pool_release(&pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(persistent_clocks_equal_arrays),
        cmocka_unit_test(the_lanes_of_a_warp_change_alone_or_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
