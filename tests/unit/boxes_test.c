/* Boxes, and the removal of their rows from a list of ranges, against a table of bytes. */
#include "analyzer/model/boxes.h"
#include "tests/support/unit.h"

enum {
    BASE = 64,
    BYTES = 4096,
    ROUNDS = 300,
};

static struct box random_box(bool is_covered[BYTES]) {
    struct rt_tensor_map tensor = {
        .address = BASE + random_below(64), .element_bytes = 2, .rank = 3};
    for (size_t axis = 0; axis < tensor.rank; axis++) {
        tensor.sizes[axis] = 1 + random_below(7);
        tensor.strides[axis] = one_in(3) ? random_below(4) : random_below(200);
    }
    for (uint64_t x = 0; x < tensor.sizes[0]; x++)
        for (uint64_t y = 0; y < tensor.sizes[1]; y++)
            for (uint64_t z = 0; z < tensor.sizes[2]; z++) {
                uint64_t at = tensor.address + x * tensor.strides[0] + y * tensor.strides[1] +
                              z * tensor.strides[2];
                is_covered[at] = is_covered[at + 1] = true;
            }
    struct box box;
    assert_true(find_box_of_tensor(&tensor, &box));
    return box;
}

static void rows_are_exactly_the_elements(void **unused) {
    (void)unused;
    for (unsigned round = 0; round < ROUNDS; round++) {
        bool is_covered[2][BYTES] = {{false}};
        struct box boxes[] = {random_box(is_covered[0]), random_box(is_covered[1])};
        struct ranges left = ranges_of_box(&boxes[0]);
        struct ranges removed = ranges_of_box(&boxes[1]);
        assert_int_equal(left.list.items[left.list.count - 1].end, boxes[0].end);
        ranges_remove_all(&left, &removed);
        for (uint64_t at = 0; at < BYTES; at++)
            assert_int_equal(ranges_overlap(&left, (struct range){at, at + 1}),
                             is_covered[0][at] && !is_covered[1][at]);
        RELEASE(left.list);
        RELEASE(removed.list);
    }
}

static void a_box_beyond_all_addresses_is_refused(void **unused) {
    (void)unused;
    struct box box;
    struct rt_transfer copy = {.width = 1,
                               .height = 1,
                               .target = BASE,
                               .depth = 3,
                               .target_slice_pitch = UINT64_C(1) << 62};
    assert_false(find_box_of_transfer(&copy, true, &box));
    assert_true(find_box_of_transfer(&copy, false, &box));
    assert_int_equal(box.rows, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_exactly_the_elements),
        cmocka_unit_test(a_box_beyond_all_addresses_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
