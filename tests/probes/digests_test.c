/* A digest follows what is stored at which offset, and neither order nor where buffers lie. */
#include "recorder/code/rewrite/probe_tasks.h"
#include "recorder/config/settings.h"
#include "recorder/transport/probes/probing.h"
#include "tests/support/unit.h"

#include <stdlib.h>

#define LOW UINT64_C(0x7f0000000000)

enum {
    WORDS = 256,
    BYTES = 4 * WORDS,
};

/* The first buffer gets numbers in steps of `stride`, and a pointer into the second. */
static struct rt_digest digest_of(uint64_t first, uint64_t second, uint32_t stride,
                                  uint32_t rotation, uint64_t pointed) {
    struct rt_digest digest = {0};
    buffer_added(first, BYTES + 8);
    buffer_added(second, BYTES);
    struct buffers *buffers = buffers_retain();
    buffer_freed(first); /* The launch may still be running. */
    buffer_freed(second + 1);
    for (uint32_t i = 0; i < WORDS; i++) {
        uint32_t value = i * stride % WORDS;
        uint64_t address = first + 4 * (uint64_t)((value + rotation) % WORDS);
        add_to_digest(&digest, buffers,
                      (uint64_t[]){address - address % GRANULE_BYTES,
                                   hash_of_store(address, 4, value) & INT64_MAX});
    }
    add_to_digest(&digest, buffers,
                  (uint64_t[]){(first + BYTES) | rt_pack(1, ITEM_IS_WIDE_VALUE), second + pointed});
    buffers_release(buffers);
    return digest;
}

static void expect_same(struct rt_digest a, struct rt_digest b) {
    assert_int_equal(a.values, b.values);
    assert_int_equal(a.placement, b.placement);
}

static void order_and_addresses_do_not_count(void **state) {
    (void)state;
    expect_same(digest_of(LOW, LOW + 4096, 1, 0, 12), digest_of(2 * LOW + 768, LOW, 37, 0, 12));
    expect_same(digest_of(LOW, LOW + 4096, 1, 0, BYTES), digest_of(LOW + BYTES, LOW, 1, 0, BYTES));
}

static void values_and_offsets_count(void **state) {
    (void)state;
    struct rt_digest plain = digest_of(LOW, 2 * LOW, 1, 0, 12);
    struct rt_digest rotated = digest_of(LOW, 2 * LOW, 1, GRANULE_BYTES / 4, 12);
    assert_int_equal(plain.values, rotated.values);
    assert_int_not_equal(plain.placement, rotated.placement);
    assert_int_not_equal(plain.values, digest_of(LOW, 2 * LOW, 1, 1, 12).values);
    assert_int_not_equal(plain.values, digest_of(LOW, 2 * LOW, 2, 0, 12).values);
    assert_int_not_equal(plain.values, digest_of(LOW, 2 * LOW, 1, 0, 16).values);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_and_addresses_do_not_count),
        cmocka_unit_test(values_and_offsets_count),
    };
    return setenv(DIGESTS_VARIABLE, "1", 1) || !probes_start() ||
           cmocka_run_group_tests(tests, NULL, NULL);
}
