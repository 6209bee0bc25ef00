/* Where an address alone misleads: in a neighbouring allocation, a second mapping, and the heap. */
#include "analyzer/reader/aliases.h"
#include "tests/support/small_launch.h"
#include "tests/support/unit.h"

enum {
    SIZE = 512, /* What four warps cover. */
    ROW = 128,
    SECOND_BLOCK = PROGRAM_WARPS,
};

#define EDGE (CELL + SIZE)
#define FLAG (CELL + UINT64_C(4) * SIZE)

static void expect_overrun_if(bool is_faulty, void **directory) {
    struct rt_writer *writer = begin_simulation(*directory);
    for (uint64_t start = CELL; start <= EDGE; start += SIZE)
        write_simulated_record(
            writer,
            (struct rt_record){RT_RECORD_ALLOCATION, .allocation = {start, SIZE, RT_MEMORY_DEVICE,
                                                                    0, RT_ALLOCATION_REQUESTED}});
    write_simulated_record(writer, (struct rt_record){RT_RECORD_ALLOCATION,
                                                      .allocation = {FLAG, 8, RT_MEMORY_DEVICE, 0,
                                                                     RT_ALLOCATION_REQUESTED}});
    struct outcome outcome = run_after(directory, writer);
    assert_int_equal(outcome.gaps, 0);
    assert_int_equal(outcome.classes, (uint32_t)is_faulty << CLASS_BOUNDS);
    if (is_faulty)
        assert_string_equal(outcome.cause, CAUSE_OVERRUN);
}

/* Warp by warp, from the first block on. */
static void access_rows(enum site_name site, uint64_t start, uint32_t rows) {
    for (uint32_t warp = 0; warp < rows; warp++)
        access_row(warp, site, start + (uint64_t)warp * ROW, 4);
}

static void one_more_thread_overruns_from_its_site_or_its_line(void **directory) {
    static const enum site_name sites[] = {LOAD, OTHER_LOAD, FLAG_LOAD};
    for (size_t i = 0; i < sizeof sites / sizeof *sites; i++) {
        begin(2, 128);
        small_program.sites[OTHER_LOAD].line = small_program.sites[LOAD].line;
        access_rows(LOAD, CELL, 4);
        make_access(SECOND_BLOCK, 1, sites[i], EDGE);
        expect_overrun_if(sites[i] != FLAG_LOAD, directory);
    }
}

static void another_site_that_reads_the_neighbour_excuses_nothing(void **directory) {
    begin(2, 128);
    small_program.sites[OTHER_LOAD].line = small_program.sites[LOAD].line;
    access_rows(LOAD, CELL + 4, 4);
    access_rows(OTHER_LOAD, EDGE, 4);
    expect_overrun_if(true, directory);
}

static void an_instruction_may_run_into_the_allocation_below(void **directory) {
    begin(1, 128);
    access_rows(STORE, EDGE - 4, 4);
    expect_overrun_if(true, directory);
}

static void a_row_beyond_the_edge_overruns_unless_a_table_may_lead_there(void **directory) {
    for (int has_table = 0; has_table < 2; has_table++) {
        begin(2, 128);
        access_row(0, LOAD, FLAG, 0)->byte_mask = has_table ? 0xff : 0xf;
        access_rows(STORE, CELL, 5);
        expect_overrun_if(!has_table, directory);
    }
}

static void a_line_may_serve_both_neighbours(void **directory) {
    begin(2, 128);
    access_rows(STORE, CELL, 8);
    expect_overrun_if(false, directory);

    begin(2, 128);
    small_program.sites[OTHER_LOAD].line = small_program.sites[LOAD].line;
    access_rows(LOAD, CELL, 5);
    access_rows(OTHER_LOAD, EDGE + ROW, 3);
    expect_overrun_if(false, directory);
}

static void an_access_is_split_where_its_mapping_ends(void **state) {
    (void)state;
    const struct alias ring = {{EDGE, EDGE + SIZE}, CELL};
    const struct launch launch = {.config =
                                      &(struct launch_config){.aliases = &ring, .alias_count = 1}};
    struct rt_event whole = {.shape = {3, 4, NULL, 0, 4}, EDGE - 12, 8, 4, 0xf};
    static const struct {
        uint32_t lanes, count;
        uint64_t address;
    } pieces[] = {{1, 2, EDGE - 12}, {1, 2, CELL + 4}, {2, 1, EDGE - 8}, {2, 3, CELL}};
    struct aliased_access access = {0};
    for (size_t i = 0; i < sizeof pieces / sizeof *pieces; i++) {
        const struct rt_event *piece =
            i ? alias_next(&access, &launch) : alias_begin(&access, &launch, &whole);
        assert_int_equal(piece->shape.lanes, pieces[i].lanes);
        assert_int_equal(piece->count, pieces[i].count);
        assert_int_equal(piece->address, pieces[i].address);
    }
    assert_int_equal(access.lanes, 0);
    whole.address = EDGE + 16;
    assert_int_equal(alias_begin(&access, &launch, &whole)->address, CELL + 16);
    assert_int_equal(access.lanes, 0);
}

static void use_heap(uint32_t warp, enum rt_event_kind kind) {
    event(warp, (struct warp_event){kind, BARRIER, 1, .operands = {CELL, 64}});
}

static void hand_over(enum rt_scope release) {
    begin(2, 32);
    use_heap(0, RT_EVENT_MALLOC);
    make_access(0, 1, STORE, CELL);
    event(0, (struct warp_event){RT_EVENT_PUBLISH, BARRIER, 1, release, {1}});
    make_access(0, 1, FLAG_STORE, FLAG);
    make_access(SECOND_BLOCK, 1, FLAG_LOAD, FLAG);
    event(SECOND_BLOCK, (struct warp_event){RT_EVENT_OBSERVE, BARRIER, 1, RT_SCOPE_DEVICE, {2}});
    make_access(SECOND_BLOCK, 1, LOAD, CELL);
    use_heap(SECOND_BLOCK, RT_EVENT_FREE);
}

static void heap_memory_that_is_taken_once_is_checked_between_blocks(void **directory) {
    for (int releases = 0; releases < 2; releases++) {
        hand_over(releases ? RT_SCOPE_DEVICE : RT_SCOPE_WEAK);
        struct outcome outcome = run(directory);
        assert_int_equal(outcome.rows, !releases);
        assert_int_equal(outcome.gaps, 0);
    }
}

static void heap_memory_that_is_handed_over_and_reused_is_not_called_clean(void **directory) {
    hand_over(RT_SCOPE_DEVICE);
    use_heap(0, RT_EVENT_MALLOC);
    struct outcome outcome = run(directory);
    assert_int_equal(outcome.rows, 0);
    assert_int_equal(outcome.gaps, GAP_ORDERED_HEAP);
}

static void blocks_may_get_the_same_heap_memory_in_turn(void **directory) {
    begin(2, 32);
    for (uint32_t warp = 0; warp <= SECOND_BLOCK; warp += SECOND_BLOCK) {
        use_heap(warp, RT_EVENT_MALLOC);
        make_access(warp, 1, STORE, CELL);
        use_heap(warp, RT_EVENT_FREE);
    }
    struct outcome outcome = run(directory);
    assert_int_equal(outcome.rows, 0);
    assert_int_equal(outcome.gaps, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(one_more_thread_overruns_from_its_site_or_its_line),
        TEST_IN_DIRECTORY(another_site_that_reads_the_neighbour_excuses_nothing),
        TEST_IN_DIRECTORY(an_instruction_may_run_into_the_allocation_below),
        TEST_IN_DIRECTORY(a_row_beyond_the_edge_overruns_unless_a_table_may_lead_there),
        TEST_IN_DIRECTORY(a_line_may_serve_both_neighbours),
        cmocka_unit_test(an_access_is_split_where_its_mapping_ends),
        TEST_IN_DIRECTORY(heap_memory_that_is_taken_once_is_checked_between_blocks),
        TEST_IN_DIRECTORY(heap_memory_that_is_handed_over_and_reused_is_not_called_clean),
        TEST_IN_DIRECTORY(blocks_may_get_the_same_heap_memory_in_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
