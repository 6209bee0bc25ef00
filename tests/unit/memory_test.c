/* The bound on the analyzer's memory, and its default. */
#include "analyzer/base/memory.h"
#include "analyzer/base/spill.h"
#include "tests/support/files.h"
#include "tests/support/unit.h"

#include <string.h>
#include <sys/stat.h>

enum {
    BOUND = 3 << 20,
    VECTORS = 64,
    STEPS = 4000,
    MOST_FILES = 64,
    LONG_ITEMS = 6 << 20,
};

static uint64_t limit_as_member_of(const char *root, const char *groups) {
    write_below(root, "memberships", groups);
    char *memberships = format_text("%s/memberships", root);
    uint64_t limit = cgroup_memory_limit(memberships, root);
    free(memberships);
    return limit;
}

static void the_lowest_limit_of_any_group_above_counts(void **directory) {
    write_below(*directory, "slurm/job 7/memory.max", "4294967296\n");
    write_below(*directory, "slurm/job 7/step/memory.max", "8589934592\n");
    write_below(*directory, "slurm/job 7/step/task/memory.max", "max\n");
    write_below(*directory, "memory/old/memory.limit_in_bytes", "1000000\n");
    assert_int_equal(limit_as_member_of(*directory, "0::/slurm/job 7/step/task\n"), 4294967296);
    assert_int_equal(limit_as_member_of(*directory, "0::/slurm\n"), UINT64_MAX);
    assert_int_equal(limit_as_member_of(*directory, "5:cpu:/slurm/job 7\n4:memory:/old/job\n"),
                     1000000);
    write_below(*directory, "memory.max", "2000000\n");
    assert_int_equal(limit_as_member_of(*directory, "0::/\n"), 2000000);
}

static void vectors_keep_their_items_as_they_spill(void **directory) {
    bound_memory(BOUND, *directory);
    seed_random(1);
    VECTOR(uint32_t) vectors[VECTORS] = {0};
    size_t spilled = 0;
    for (uint32_t step = 0; step < STEPS; step++) {
        uint32_t which = random_below(VECTORS);
        for (uint32_t count = random_below(1U << random_below(16)); count > 0; count--) {
            uint32_t item = (uint32_t)vectors[which].count * VECTORS + which;
            PUSH(vectors[which]) = item;
        }
        if (!one_in(20) && step < STEPS - 1)
            continue;
        spilled += is_spilled(vectors[which].items);
        for (size_t i = 0; i < vectors[which].count; i++)
            assert_int_equal(vectors[which].items[i], i * VECTORS + which);
        size_t count = vectors[which].count;
        RELEASE(vectors[which]);
        uint32_t *zeroes = zeroed(count, sizeof *zeroes);
        for (size_t i = 0; i < count; i++)
            assert_int_equal(zeroes[i], 0);
        discard(zeroes);
    }
    for (size_t which = 0; which < VECTORS; which++)
        RELEASE(vectors[which]);
    assert_in_range(spilled, 20, STEPS);
    void *small = zeroed(1, 1);
    assert_false(is_spilled(small));
    discard(small);
}

static uint64_t bytes_of_unlinked_files(void) {
    uint64_t bytes = 0;
    struct stat status;
    for (int file = 0; file < MOST_FILES; file++)
        if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && !status.st_nlink)
            bytes += (uint64_t)status.st_blocks * S_BLKSIZE;
    return bytes;
}

/* They have their place on the disk before they are written. */
static void long_arrays_spill_where_they_can(void **directory) {
    char *missing = format_text("%s/missing", (const char *)*directory);
    const char *places[] = {missing, *directory};
    for (size_t has_file = 0; has_file < 2; has_file++) {
        bound_memory(UINT64_C(1) << 40, places[has_file]);
        VECTOR(uint64_t) vector = {0};
        for (uint64_t i = 0; i < LONG_ITEMS; i++)
            PUSH_LONG(vector) = i;
        uint64_t before = bytes_of_unlinked_files();
        uint64_t *zeroes = zeroed_long(LONG_ITEMS, sizeof *zeroes);
        assert_int_equal(bytes_of_unlinked_files() >= before + LONG_ITEMS * sizeof *zeroes,
                         has_file);
        size_t right = 0;
        for (uint64_t i = 0; i < LONG_ITEMS; i++)
            right += vector.items[i] == i && !zeroes[i];
        assert_int_equal(right, LONG_ITEMS);
        assert_int_equal(is_spilled(vector.items), has_file);
        assert_int_equal(is_spilled(zeroes), has_file);
        RELEASE(vector);
        discard(zeroes);
    }
    free(missing);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(the_lowest_limit_of_any_group_above_counts),
        TEST_IN_DIRECTORY(long_arrays_spill_where_they_can),
        TEST_IN_DIRECTORY(vectors_keep_their_items_as_they_spill),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
