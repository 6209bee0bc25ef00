/* The rows that a tensor-map copy is expanded into, against its box taken element by element. */
#include "analyzer/reader/tensor_copies.h"
#include "tests/support/unit.h"

#include <string.h>

#define BASE UINT64_C(0x7f0000000000)

enum {
    MAX_TENSOR_BYTES = 1 << 16,
    TILE = 128,
    FINGERPRINT = 77,
};

static struct rt_tensor_map random_map(uint64_t *coordinates) {
    struct rt_tensor_map map = {FINGERPRINT, BASE, 1U << random_below(4), 1 + random_below(5)};
    uint64_t stride = map.element_bytes;
    for (size_t axis = 0; axis < map.rank; axis++) {
        uint32_t unit = axis ? 1 : 16 / (uint32_t)map.element_bytes;
        map.sizes[axis] = 1 + random_below(4 * unit);
        map.box[axis] = (uint64_t)unit * (1 + random_below(4));
        map.steps[axis] = axis ? 1 + random_below(3) : 1;
        map.strides[axis] = stride;
        stride *= map.sizes[axis] + random_below(2);
        coordinates[axis] = (uint32_t)(random_below(4 * unit + 1) - 2 * unit);
    }
    return map;
}

/* Element by element. Returns the bytes of the box. */
static uint64_t count_box(const struct rt_tensor_map *map, const uint64_t *coordinates,
                          uint8_t *touches) {
    uint64_t places = 1;
    uint64_t bytes = 0;
    for (size_t axis = 0; axis < map->rank; axis++)
        places *= map->box[axis];
    for (uint64_t place = 0; place < places; place++) {
        bool is_taken = true;
        bool is_inside = true;
        uint64_t offset = 0;
        for (uint64_t axis = 0, rest = place; axis < map->rank; rest /= map->box[axis++]) {
            uint64_t at = (uint64_t)(int32_t)coordinates[axis] + rest % map->box[axis];
            is_taken &= rest % map->box[axis] % map->steps[axis] == 0;
            is_inside &= at < map->sizes[axis];
            offset += at * map->strides[axis];
        }
        bytes += is_taken ? map->element_bytes : 0;
        if (is_taken && is_inside)
            memset(touches + offset, 1, map->element_bytes);
    }
    return bytes;
}

/* Returns the bytes in shared memory. */
static uint64_t count_expanded(struct tensor_copy *copy, uint8_t *touches) {
    uint64_t bytes = 0;
    while (copy->stage != TENSOR_DONE) {
        const struct rt_event *access = tensor_copy_next(copy);
        for (uint64_t i = 0; i < access->count; i++)
            FOR_EACH_BIT (byte, access->byte_mask)
                if (access->flags & RT_ACCESS_SHARED)
                    bytes++;
                else
                    touches[access->address - BASE + i * (uint64_t)access->stride + byte]++;
    }
    return bytes;
}

static void rows_hold_the_elements_within_the_tensor(void **state) {
    (void)state;
    static uint8_t wanted[MAX_TENSOR_BYTES];
    static uint8_t expanded[MAX_TENSOR_BYTES];
    struct process process = {0};
    struct launch launch = {.process = &process};
    RESERVE(process.tensor_maps, 1);
    map_put(&process.tensor_map_index, FINGERPRINT, 1);
    size_t reaching = 0;
    seed_random(1);
    for (size_t round = 0; round < 3000; round++) {
        uint64_t operands[RT_TENSOR_COORDINATES + RT_TENSOR_DIMENSIONS] = {0, 0, FINGERPRINT, TILE};
        struct rt_tensor_map map = random_map(operands + RT_TENSOR_COORDINATES);
        process.tensor_maps.items[0] = map;
        struct rt_event store = {RT_EVENT_TENSOR_COPY, .shape.lanes = 1,
                                 .argument = RT_TENSOR_STORE, .all_operands = operands,
                                 .operand_count = RT_TENSOR_COORDINATES + (uint32_t)map.rank};
        struct tensor_copy copy;
        assert_false(is_unfollowed_tensor_copy(tensor_copy_begin(&copy, &launch, 0, &store, 0)));
        assert_int_equal(
            count_expanded(&copy, memset(expanded, 0, sizeof expanded)),
            count_box(&map, operands + RT_TENSOR_COORDINATES, memset(wanted, 0, sizeof wanted)));
        assert_int_equal(memcmp(expanded, wanted, sizeof wanted), 0);
        reaching += memchr(wanted, 1, sizeof wanted) != NULL;
    }
    assert_in_range(reaching, 500, 2500);
    RELEASE(process.tensor_maps);
    map_release(&process.tensor_map_index);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_hold_the_elements_within_the_tensor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
