/* Which tensor an array of maps stands for. */
#include "recorder/intercept/tensor_layout.h"
#include "tests/support/unit.h"

struct raw_map {
    uint64_t address;
    uint32_t format, strides[5], last_indexes[5], box[3];
};

/* Of two dimensions, with 16-bit elements. */
static struct raw_map map_of(uint64_t address, uint32_t box) {
    return (struct raw_map){address, 1 << 4 | 6 << 7, {8}, {63, 9}, {box}};
}

static bool is_one_tensor(struct raw_map first, struct raw_map second, struct raw_map third) {
    const struct raw_map maps[] = {first, second, third};
    struct rt_tensor_map tensor;
    assert_true(decode_tensor((const uint8_t *)maps, &tensor));
    return is_array_of_tensor((const uint8_t *)maps, sizeof maps, &tensor);
}

static void views_of_one_tensor_stand_for_it(void **state) {
    (void)state;
    const struct raw_map unset = {0};
    assert_true(is_one_tensor(map_of(4096, 1), map_of(4096, 2), map_of(4096, 3)));
    assert_true(is_one_tensor(map_of(4096, 1), unset, unset));
    assert_false(is_one_tensor(map_of(4096, 1), map_of(8192, 1), unset));
    assert_false(is_one_tensor(map_of(4096, 1), unset, map_of(8192, 1)));
    assert_false(is_one_tensor(unset, unset, unset));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(views_of_one_tensor_stand_for_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
