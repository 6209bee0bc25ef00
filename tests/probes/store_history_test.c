/* The history of stored values against a list of all stores. */
#include "recorder/transport/probes/comparison.h"
#include "tests/support/unit.h"

#include <string.h>

enum {
    FRAMES = 3,
    STORES = 40,
};

static bool told[FRAMES + 1][FRAMES + 1];

static void tell(void *context, const struct store *store, uint32_t frame, uint32_t value) {
    (void)context;
    (void)value;
    told[store->frame][frame] = told[frame][store->frame] = true;
}

static bool clash(const struct store *a, const struct store *b) {
    bool differ = false;
    for (unsigned byte = 0; byte < 4; byte++)
        differ |= (a->bytes & b->bytes) >> byte & 1 && (a->value ^ b->value) >> 8 * byte & 0xff;
    return a->word == b->word && differ &&
           (a->owner != b->owner ||
            (a->phase == b->phase && (a->thread != b->thread || a->thread == SEVERAL_THREADS)));
}

static struct store random_store(uint32_t phases[2], uint32_t odds) {
    static const uint8_t masks[] = {15, 15, 3, 12, 1, 4};
    static const uint32_t bits[16] = {
        [15] = UINT32_MAX, [3] = 0xffff, [12] = 0xffff0000, [1] = 0xff, [4] = 0xff0000};
    struct store store = {1 + random_below(4), 1 + random_below(FRAMES), .owner = one_in(odds)};
    store.phase = phases[store.owner] += one_in(3);
    store.thread = one_in(8) ? SEVERAL_THREADS : (uint16_t)one_in(4);
    store.bytes = masks[random_below(sizeof masks)];
    store.value = (one_in(odds) ? 0x02020202U : 0x01010101U) & bits[store.bytes];
    return store;
}

static void no_clash_is_missed(void **state) {
    (void)state;
    unsigned clean = 0;
    seed_random(1);
    for (unsigned round = 0; round < 20000; round++) {
        struct stores stores = {0};
        struct store all[STORES];
        uint32_t phases[2] = {0};
        memset(told, 0, sizeof told);
        for (size_t i = 0; i < STORES; i++) {
            all[i] = random_store(phases, 2 + round % 40);
            stores_add(&stores, &all[i], tell, NULL);
            for (size_t j = 0; j < i; j++)
                assert_true(told[all[i].frame][all[j].frame] || !clash(&all[i], &all[j]));
        }
        clean += !told[1][2];
        stores_release(&stores);
    }
    assert_in_range(clean, 5000, 19000);
}

static void barriers_and_threads_order_other_values(void **state) {
    (void)state;
    struct stores stores = {0};
    memset(told, 0, sizeof told);
    for (uint32_t phase = 0; phase < 3; phase++) {
        for (uint32_t word = 1; word <= 5000; word++) {
            stores_add(&stores, &(struct store){word, 1, phase, 0, phase, 0, 15}, tell, NULL);
            stores_add(&stores, &(struct store){word, 1, phase, 0, phase, 1, 15}, tell, NULL);
            stores_add(&stores, &(struct store){9999, 2, word, 0, phase, 7, 15}, tell, NULL);
        }
        stores_count_up(&stores, UINT64_MAX);
    }
    assert_false(told[1][1] || told[2][2]);
    assert_int_equal(stores_count_of(&stores, UINT64_MAX), 3);
    stores_add(&stores, &(struct store){1, 1, 2, 1, 0, 0, 15}, tell, NULL);
    assert_true(told[1][1]); /* Another block may have met the first phase. */
    stores_release(&stores);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_clash_is_missed),
        cmocka_unit_test(barriers_and_threads_order_other_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
