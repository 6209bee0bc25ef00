/* The host's end of the annotation tables. */
#include "recorder/transport/annotation_tables.h"
#include "support/allocator.h"
#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>

static void tables_fill_the_memory_without_overlap(void **state) {
    (void)state;
    const uint32_t capacity = 1 << 16;
    struct annotation_tables tables;
    annotation_tables_init(&tables, try_zeroed(1, TABLES_BYTES));
    size_t size = sizeof(struct annotation_table) + capacity * sizeof(struct annotation);
    struct annotation_table *table = memset(try_zeroed(1, size), 1, size);
    table->capacity = capacity;
    size_t end = sizeof(struct annotation_table) + DIRECTORY_CAPACITY * sizeof(struct annotation);
    for (size_t number; (number = annotation_tables_add(&tables, table));) {
        assert_in_range(number * TABLE_UNIT, end, TABLES_BYTES - size);
        assert_memory_equal(tables.memory + number * TABLE_UNIT, table, size);
        end = number * TABLE_UNIT + size;
    }
    assert_true(end + size > TABLES_BYTES - TABLE_UNIT);
    table->capacity = 1;
    assert_int_not_equal(annotation_tables_add(&tables, table), NO_TABLE);
    free(table);
    free(tables.memory);
}

static void the_directory_names_the_latest_kernel_at_an_address(void **state) {
    (void)state;
    struct annotation_tables tables;
    annotation_tables_init(&tables, try_zeroed(1, TABLES_BYTES));
    const struct annotation_table *directory = (const struct annotation_table *)tables.memory;
    for (uint32_t number = FIRST_TABLE, round = 0; round < 2; round++, number = NO_TABLE) {
        annotation_tables_list(&tables, 0x1000, number);
        assert_int_equal(find_annotation(directory, THE_SITE_ITSELF, site_of_pc(0x1000)),
                         number + 1);
    }
    assert_int_equal(find_annotation(directory, THE_SITE_ITSELF, site_of_pc(0x2000)), 0);
    free(tables.memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_fill_the_memory_without_overlap),
        cmocka_unit_test(the_directory_names_the_latest_kernel_at_an_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
