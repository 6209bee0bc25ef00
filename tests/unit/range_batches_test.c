/* Sets of addresses, and covers that are gathered on several threads. */
#include "analyzer/base/parallel.h"
#include "analyzer/base/range_batches.h"
#include "tests/support/unit.h"

enum {
    RANGES = 100000,
};

static struct range ranges[RANGES];

static void scatter_ranges(uint32_t places) {
    for (size_t i = 0; i < RANGES; i++) {
        uint64_t start = 64 * (uint64_t)random_below(places) + random_below(8);
        ranges[i] = (struct range){start, start + 1 + random_below(40)};
    }
}

static struct ranges cover_in_batches(size_t batch, unsigned threads) {
    struct ranges cover = {0};
    struct range_batch open = {&cover};
    struct pending_batches closed = {0};
    for (size_t i = 0; i < RANGES; i++) {
        range_batch_add(&closed, &open, &ranges[i], 1);
        if (i % batch == 0)
            merge_range_batches(&closed, threads);
    }
    range_batch_close(&closed, &open);
    merge_range_batches(&closed, threads);
    ranges_normalize(&cover);
    return cover;
}

static void assert_same_and_release(struct ranges *a, struct ranges *b) {
    assert_int_equal(a->list.count, b->list.count);
    assert_memory_equal(a->list.items, b->list.items, a->list.count * sizeof(struct range));
    RELEASE(a->list);
    RELEASE(b->list);
}

static void a_small_cover_is_exact(void **state) {
    (void)state;
    seed_random(1);
    scatter_ranges(1000);
    struct ranges cover = cover_in_batches(RANGES, 4);
    struct ranges exact = {0};
    for (size_t i = 0; i < RANGES; i++)
        ranges_insert(&exact, ranges[i]);
    assert_same_and_release(&cover, &exact);
}

static void a_rough_cover_holds_all_and_is_the_same_for_any_batches(void **state) {
    (void)state;
    seed_random(2);
    scatter_ranges(UINT32_MAX);
    struct ranges cover = cover_in_batches(RANGES, 4);
    assert_in_range(cover.list.count, 1, RANGES / 10);
    for (size_t i = 0; i < RANGES; i++)
        assert_true(contains(cover.list.items[ranges_find(&cover, ranges[i].start)], ranges[i]));
    struct ranges other = cover_in_batches(777, 1);
    assert_same_and_release(&cover, &other);
}

static struct ranges ranges_of_bits(uint32_t bits) {
    struct ranges set = {0};
    FOR_EACH_BIT (bit, bits)
        ranges_insert(&set, (struct range){bit, bit + 1});
    return set;
}

static uint32_t bits_after_release(struct ranges *set) {
    uint32_t bits = 0;
    FOR_EACH (range, set->list)
        bits |= (uint32_t)((UINT64_C(1) << range->end) - (UINT64_C(1) << range->start));
    RELEASE(set->list);
    return bits;
}

static void operations_on_two_sets_agree_with_those_on_bits(void **state) {
    (void)state;
    seed_random(3);
    for (unsigned trial = 0; trial < 2000; trial++) {
        uint32_t a = random_subset(UINT32_MAX) << random_below(4);
        uint32_t b = one_in(20) ? 0 : random_subset(UINT32_MAX) >> random_below(4);
        struct ranges sets[] = {ranges_of_bits(a), ranges_of_bits(b), {{0}}, {{0}}};
        assert_int_equal(ranges_overlap_any(&sets[0], &sets[1]), (a & b) != 0);
        ranges_insert_common(&sets[2], &sets[0], &sets[1]);
        ranges_insert_outside(&sets[3], &sets[0], &sets[1]);
        ranges_remove_all(&sets[0], &sets[1]);
        const uint32_t wanted[] = {a & ~b, b, a & b, a & ~b};
        for (size_t i = 0; i < sizeof sets / sizeof *sets; i++)
            assert_int_equal(bits_after_release(&sets[i]), wanted[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operations_on_two_sets_agree_with_those_on_bits),
        cmocka_unit_test(a_small_cover_is_exact),
        cmocka_unit_test(a_rough_cover_holds_all_and_is_the_same_for_any_batches),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    end_pool_threads();
    return failures;
}
