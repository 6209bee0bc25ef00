/* The rules that the random programs do not reach, each on a small simulated launch. */
#include "tests/support/small_launch.h"
#include "tests/support/unit.h"

static void named_barrier(uint32_t warp, uint32_t id, uint32_t threads) {
    event(warp, (struct warp_event){RT_EVENT_BARRIER, BARRIER, UINT32_MAX, id | threads << 8});
}

static void one_value_from_one_instruction_is_an_info(void **directory) {
    begin(1, 32);
    make_access(0, UINT32_MAX, SAME_STORE, CELL);
    assert_int_equal(run(directory).severity, SEVERITY_INFO);

    begin(1, 32);
    make_access(0, 0x00ff, SAME_STORE, CELL);
    make_access(0, 0xff00, SAME_STORE, CELL);
    assert_int_equal(run(directory).severity, SEVERITY_WARNING);

    begin(1, 64);
    make_access(0, UINT32_MAX, SAME_STORE, CELL);
    make_access(1, UINT32_MAX, SAME_STORE, CELL);
    assert_int_equal(run(directory).severity, SEVERITY_ERROR);
}

static void a_harmless_race_does_not_hide_an_unwritten_read(void **directory) {
    begin(1, 32);
    small_program.sites[SHARED_STORE].line = small_program.sites[SHARED_LOAD].line;
    small_program.sites[SHARED_STORE].flags |= RT_ACCESS_SAME_VALUE;
    event(0, (struct warp_event){RT_EVENT_DYNAMIC_SHARED, 0, UINT32_MAX, 64});
    make_access(0, UINT32_MAX, SHARED_LOAD, 0);
    make_access(0, UINT32_MAX, SHARED_STORE, 32);
    struct outcome outcome = run(directory);
    assert_int_equal(outcome.rows, 2);
    assert_int_equal(outcome.severity, SEVERITY_WARNING);
    assert_string_equal(outcome.kind, "read");
}

/* A store to a polled address is an info, which must not stand for the copy too. */
static void a_copy_stays_apart_from_a_store_on_its_line(void **directory) {
    for (uint32_t copy = 0; copy < 3; copy++) {
        begin(1, 64);
        small_program.sites[SHARED_LOAD].site_flags = RT_SITE_POLLED;
        small_program.sites[BULK_STORE].site_flags = 0;
        small_program.sites[BULK_STORE].line = small_program.sites[SHARED_STORE].line;
        for (uint32_t step = 1; step < 3; step++) {
            make_access(0, 1, step == copy ? BULK_STORE : SHARED_STORE, 0);
            event(0, (struct warp_event){RT_EVENT_COMMIT_COPIES, BARRIER, 1});
            event(0, (struct warp_event){RT_EVENT_AWAIT_COPIES, BARRIER, 1});
        }
        make_access(1, 1, SHARED_LOAD, 0);
        assert_int_equal(run(directory).severity, copy ? SEVERITY_ERROR : SEVERITY_INFO);
    }
}

static void only_the_last_load_belongs_to_a_swap(void **directory) {
    for (size_t plain_reads = 0; plain_reads < 2; plain_reads++) {
        begin(2, 32);
        if (plain_reads)
            make_access(0, 1, OTHER_LOAD, CELL);
        make_access(0, 1, LOAD, CELL);
        make_access(0, 1, SWAP, CELL);
        make_access(PROGRAM_WARPS, 1, LOAD, CELL);
        make_access(PROGRAM_WARPS, 1, SWAP, CELL);
        assert_int_equal(run(directory).rows, plain_reads);
    }
}

static void a_writer_that_has_read_makes_it_war(void **directory) {
    for (int has_read = 0; has_read < 2; has_read++) {
        begin(1, 64);
        if (has_read)
            make_access(0, 1, LOAD, CELL);
        make_access(0, 1, STORE, CELL);
        make_access(1, 1, LOAD, CELL);
        assert_string_equal(run(directory).kind, has_read ? "WAR" : "RAW");
    }
}

/* Whichever two blocks store, and whichever of them reaches further. */
static void a_neighbour_does_not_hide_a_race_with_another_cluster(void **directory) {
    for (uint32_t i = 0; i < 16; i++) {
        uint32_t block = i % 4;
        bool has_stranger = i & 8;
        begin(4, 32);
        small_program.cluster = 2;
        small_program.sites[SWAP].scope = RT_SCOPE_CLUSTER;
        make_access((block ^ 1) * PROGRAM_WARPS, 1, FLAG_STORE, CELL + (i & 4 ? 1 : 0));
        if (has_stranger)
            make_access((block ^ 2) * PROGRAM_WARPS, 1, FLAG_STORE, CELL);
        make_access(block * PROGRAM_WARPS, 1, SWAP, CELL + 2);
        assert_int_equal(run(directory).severity, has_stranger ? SEVERITY_ERROR : SEVERITY_NONE);
    }
}

static void heap_event(uint32_t warp, enum rt_event_kind kind) {
    event(warp, (struct warp_event){kind, BARRIER, 1, 0, .operands = {CELL, 64}});
}

static void reused_heap_memory_is_new_memory(void **directory) {
    begin(2, 64);
    for (uint32_t warp = 0; warp < 2 * PROGRAM_WARPS; warp += warp % 2 ? PROGRAM_WARPS - 1 : 1) {
        heap_event(warp, RT_EVENT_MALLOC);
        make_access(warp, 1, STORE, CELL + 8);
        heap_event(warp, RT_EVENT_FREE);
    }
    assert_int_equal(run(directory).rows, 0);

    begin(1, 64);
    heap_event(0, RT_EVENT_MALLOC);
    for (uint32_t warp = 0; warp < 2; warp++) {
        named_barrier(warp, 0, 0);
        make_access(warp, 1, STORE, CELL + 8);
    }
    assert_int_equal(run(directory).address, CELL + 8);
}

static void barriers_that_cannot_meet_leave_the_launch_unchecked(void **directory) {
    begin(1, 128);
    for (uint32_t warp = 0; warp < 4; warp++)
        named_barrier(warp, 1 + warp, 64);
    assert_int_equal(run(directory).gaps, GAP_BARRIERS);
}

static void an_unknown_instruction_leaves_the_launch_unchecked(void **directory) {
    begin(1, 64);
    make_access(0, 1, STORE, CELL);
    make_access(1, 1, STORE, CELL);
    small_program.steps.items[0].access.site = PROGRAM_SITES;
    struct outcome outcome = run(directory);
    assert_int_equal(outcome.gaps, GAP_UNKNOWN_SITE);
    assert_int_equal(outcome.rows, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(one_value_from_one_instruction_is_an_info),
        TEST_IN_DIRECTORY(a_harmless_race_does_not_hide_an_unwritten_read),
        TEST_IN_DIRECTORY(a_copy_stays_apart_from_a_store_on_its_line),
        TEST_IN_DIRECTORY(only_the_last_load_belongs_to_a_swap),
        TEST_IN_DIRECTORY(a_neighbour_does_not_hide_a_race_with_another_cluster),
        TEST_IN_DIRECTORY(a_writer_that_has_read_makes_it_war),
        TEST_IN_DIRECTORY(reused_heap_memory_is_new_memory),
        TEST_IN_DIRECTORY(barriers_that_cannot_meet_leave_the_launch_unchecked),
        TEST_IN_DIRECTORY(an_unknown_instruction_leaves_the_launch_unchecked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
