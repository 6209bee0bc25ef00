/* Covers that are gathered on several threads. */
#include "analyzer/base/bundles.h"
#include "analyzer/base/parallel.h"
#include "tests/support/unit.h"

#include <stdatomic.h>

enum {
    RANGES = 100000,
    TASKS = 1000,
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
    struct bundle open = {&cover};
    struct bundles closed = {0};
    for (size_t i = 0; i < RANGES; i++) {
        bundle_add(&closed, &open, &ranges[i], 1);
        if (i % batch == 0)
            bundles_deliver(&closed, threads);
    }
    bundle_close(&closed, &open);
    bundles_deliver(&closed, threads);
    ranges_settle(&cover);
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

struct tally {
    unsigned threads;
    atomic_uint calls[TASKS], stray_workers;
};

static void count_call(void *context, unsigned worker, size_t index) {
    struct tally *tally = context;
    tally->calls[index]++;
    tally->stray_workers += worker >= tally->threads;
}

static void kept_helpers_run_each_task_once(void **state) {
    (void)state;
    seed_random(3);
    for (unsigned job = 0; job < 300; job++) {
        struct tally tally = {1 + random_below(8)};
        size_t count = random_below(one_in(2) ? 4 : TASKS);
        run_parallel(tally.threads, count, count_call, &tally);
        for (size_t i = 0; i < TASKS; i++)
            assert_int_equal(tally.calls[i], i < count);
        assert_int_equal(tally.stray_workers, 0);
        if (one_in(20))
            dismiss_helpers();
    }
    dismiss_helpers();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_cover_is_exact),
        cmocka_unit_test(a_rough_cover_holds_all_and_is_the_same_for_any_batches),
        cmocka_unit_test(kept_helpers_run_each_task_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
