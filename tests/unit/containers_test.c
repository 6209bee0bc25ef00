/* The vector and the map, against plain arrays, while allocations fail at random. */
#include "support/map.h"
#include "support/vector.h"
#include "tests/support/unit.h"

#include <stdio.h>
#include <string.h>

enum {
    KEYS = 300,
    ROUNDS = 40,
    STEPS = 2000,
};

static size_t live_blocks, refusals;

static bool refuses(void) {
    bool is_refused = one_in(3);
    refusals += is_refused;
    return is_refused;
}

static void *allocate(size_t bytes, bool zeroes) {
    if (refuses())
        return NULL;
    live_blocks++;
    return memset(test_malloc(bytes), zeroes ? 0 : 0xa5, bytes);
}

static void release(void *block) {
    live_blocks--;
    test_free(block);
}

/* It copies only as much as it is told that the block has. */
static void *resize(void *block, size_t old_bytes, size_t bytes) {
    void *moved = allocate(bytes, false);
    if (moved && block) {
        memcpy(moved, block, old_bytes < bytes ? old_bytes : bytes);
        release(block);
    }
    return moved;
}

static int compare_numbers(const void *a, const void *b) {
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void a_vector_keeps_its_items_when_it_cannot_grow(void **state) {
    (void)state;
    refusals = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        seed_random(round + 1);
        VECTOR(uint32_t) vector = {0};
        uint32_t model[STEPS];
        size_t count = 0;
        for (uint32_t steps = random_below(STEPS); steps > 0; steps--) {
            size_t needed = count + random_below(50);
            if (one_in(50) && TRY_RESERVE(vector, needed))
                assert_true(vector.capacity >= needed);
            size_t refusals_before = refusals;
            model[count] = random_below(1000);
            bool is_pushed = TRY_PUSH(vector, model[count]);
            assert_int_equal(is_pushed, refusals == refusals_before);
            count += is_pushed;
            assert_int_equal(vector.count, count);
        }
        if (one_in(2)) {
            SORT(vector, compare_numbers);
            qsort(model, count, sizeof *model, compare_numbers);
        }
        size_t seen = 0;
        FOR_EACH (item, vector)
            assert_true(seen < count && *item == model[seen++]);
        assert_int_equal(seen, count);
        RELEASE(vector);
        assert_int_equal(vector.count, 0);
    }
    assert_int_not_equal(refusals, 0);
    assert_int_equal(live_blocks, 0);
}

static void a_size_that_overflows_is_refused(void **state) {
    (void)state;
    VECTOR(uint64_t) vector = {0};
    assert_false(TRY_RESERVE(vector, SIZE_MAX / 8 + 1));
    assert_false(TRY_RESERVE(vector, SIZE_MAX));
    assert_null(vector.items);
    assert_null(try_zeroed(SIZE_MAX / 2 + 2, 2));
}

static void a_map_follows_puts_and_removals(void **state) {
    (void)state;
    refusals = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        seed_random(round + 1);
        struct map map = {0};
        uint32_t model[KEYS] = {0};
        uint32_t keys = 1 + random_below(KEYS);
        unsigned shift = random_below(55);
        for (unsigned step = 0; step < STEPS; step++) {
            uint64_t key = random_below(keys);
            size_t refusals_before = refusals;
            if (one_in(3)) {
                map_remove(&map, key << shift);
                model[key] = 0;
            } else if (map_try_put(&map, key << shift, step + 1)) {
                model[key] = step + 1;
            } else {
                assert_int_equal(refusals, refusals_before + 1);
            }
            size_t count = 0;
            for (key = 0; key < keys; key++) {
                assert_true(map_get(&map, key << shift) == model[key]);
                count += model[key] != 0;
            }
            assert_int_equal(map.count, count);
        }
        map_release(&map);
        assert_int_equal(map_get(&map, 0), 0);
    }
    assert_int_not_equal(refusals, 0);
    assert_int_equal(live_blocks, 0);
}

struct named {
    uint32_t number;
    char name[];
};

static void a_text_is_interned_once(void **state) {
    (void)state;
    seed_random(1);
    struct map map = {0};
    for (uint32_t i = 0; i < 2 * KEYS; i++) {
        char name[16];
        snprintf(name, sizeof name, "%u", i % KEYS);
        struct named *item = NULL;
        while (!(item = map_intern(&map, name, offsetof(struct named, name))))
            continue;
        assert_string_equal(item->name, name);
        assert_int_equal(item->number, i < KEYS ? 0 : i - KEYS);
        item->number = i % KEYS;
    }
    unsigned visits[KEYS] = {0};
    size_t cursor = 0;
    for (struct named *item; (item = map_next_item(&map, &cursor)); free(item))
        visits[item->number]++;
    for (uint32_t i = 0; i < KEYS; i++)
        assert_int_equal(visits[i], 1);
    map_release(&map);
}

int main(void) {
    set_allocator(&(struct allocator){allocate, resize, release});
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_vector_keeps_its_items_when_it_cannot_grow),
        cmocka_unit_test(a_size_that_overflows_is_refused),
        cmocka_unit_test(a_map_follows_puts_and_removals),
        cmocka_unit_test(a_text_is_interned_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
