/* Bulk groups, tensor-map copies and proxy fences, in simulated traces. */
#include "analyzer/clocks/clock_detector.h"
#include "tests/support/small_launch.h"
#include "tests/support/unit.h"

/* These sites get other roles here. */
#define TO_GLOBAL OTHER_LOAD
#define REDUCTION SAME_STORE
#define TO_SHARED BULK_STORE
#define SPARE SWAP

enum {
    MBARRIER = 8,
    TILE = 128,
    FINGERPRINT = 77,
    PITCH = 128,
    SECOND_BLOCK = PROGRAM_WARPS,
    BOTH_SPACES = RT_SPACE_SHARED | RT_SPACE_GLOBAL,
    SHARED_READ = RT_ACCESS_READ | RT_ACCESS_SHARED,
    SHARED_WRITE = RT_ACCESS_WRITE | RT_ACCESS_SHARED,
};

#define FLAG (CELL + 2048)

/* 18 by 6 words with padded rows, in boxes of 8 by 4. */
static const struct rt_tensor_map matrix = {
    FINGERPRINT, CELL, 4, 2, 0, {18, 6}, {4, PITCH}, {8, 4}, {1, 1},
};

static uint64_t ticket;

static void begin_with_copies(uint32_t blocks, uint32_t threads) {
    begin(blocks, threads);
    struct program_site *sites = small_program.sites;
    sites[TO_GLOBAL] = (struct program_site){
        RT_OP_ASYNC_COPY, RT_SCOPE_WEAK, 2, .site_flags = RT_SITE_BULK_GROUP | RT_SITE_ASYNC_PROXY};
    sites[REDUCTION] = sites[TO_GLOBAL];
    sites[REDUCTION].scope = RT_SCOPE_DEVICE;
    sites[TO_SHARED].site_flags |= RT_SITE_ASYNC_PROXY;
}

static void lead(uint32_t warp, enum rt_event_kind kind, uint64_t argument) {
    event(warp, (struct warp_event){kind, BARRIER, 1, (uint32_t)argument, {++ticket, MBARRIER}});
}

static void use_mbarrier(uint32_t warp, enum rt_mbarrier_action action, uint32_t value) {
    lead(warp, RT_EVENT_MBARRIER, action | rt_pack(value, RT_MBARRIER_VALUE));
}

static void expect_bytes(uint32_t warp, uint32_t bytes) {
    use_mbarrier(warp, RT_MBARRIER_INIT, 1);
    use_mbarrier(warp, RT_MBARRIER_EXPECT, bytes);
    use_mbarrier(warp, RT_MBARRIER_ARRIVE, 1);
}

static void barrier(void) {
    for (uint32_t warp = 0; warp < small_program.threads / RT_WARP_LANES; warp++)
        event(warp, (struct warp_event){RT_EVENT_BARRIER, BARRIER, UINT32_MAX});
}

static void access_as(uint32_t warp, enum site_name site, uint8_t flags, uint64_t address) {
    small_program.sites[site].flags = flags;
    make_access(warp, 1, site, address);
}

static void store_in_bulk(uint32_t warp, uint64_t target, uint64_t source) {
    access_as(warp, TO_GLOBAL, RT_ACCESS_WRITE, target);
    access_as(warp, TO_GLOBAL, SHARED_READ, source);
}

static void await_bulk_groups(uint32_t warp) {
    lead(warp, RT_EVENT_COMMIT_BULK, 0);
    lead(warp, RT_EVENT_AWAIT_BULK, 0);
}

static void load_in_bulk(uint32_t warp) {
    expect_bytes(warp, 4);
    use_mbarrier(warp, RT_MBARRIER_TRANSFER, 4);
    access_as(warp, TO_SHARED, SHARED_WRITE, TILE);
    access_as(warp, TO_SHARED, RT_ACCESS_READ, CELL);
    use_mbarrier(warp, RT_MBARRIER_WAIT, 0);
}

static struct warp_event tensor_copy(enum rt_tensor_action action, int32_t x, int32_t y) {
    static const enum site_name sites[] = {[RT_TENSOR_LOAD] = TO_SHARED,
                                           [RT_TENSOR_STORE] = TO_GLOBAL,
                                           [RT_TENSOR_REDUCE] = REDUCTION};
    return (struct warp_event){RT_EVENT_TENSOR_COPY,
                               sites[action],
                               1,
                               action,
                               {++ticket, action == RT_TENSOR_LOAD ? MBARRIER : 0},
                               .later_operands = {FINGERPRINT, TILE, (uint32_t)x, (uint32_t)y},
                               .later_operand_count = 4};
}

static struct rt_writer *begin_with_map(void **directory, struct rt_tensor_map map) {
    struct rt_writer *writer = begin_simulation(*directory);
    write_simulated_record(writer, (struct rt_record){RT_RECORD_TENSOR_MAP, .tensor_map = map});
    return writer;
}

static struct outcome run_with_matrix(void **directory) {
    return run_after(directory, begin_with_map(directory, matrix));
}

static void expect_row_if(bool is_faulty, struct outcome outcome, enum severity severity) {
    assert_int_equal(outcome.gaps, 0);
    assert_int_equal(outcome.rows, is_faulty);
    assert_int_equal(outcome.severity, is_faulty ? severity : SEVERITY_NONE);
}

static void expect_error_if(bool is_faulty, struct outcome outcome) {
    expect_row_if(is_faulty, outcome, SEVERITY_ERROR);
    assert_null(outcome.cause);
}

static void expect_missing_fence_if(bool is_faulty, struct outcome outcome) {
    expect_row_if(is_faulty, outcome, SEVERITY_WARNING);
    if (is_faulty)
        assert_string_equal(outcome.cause, "missing proxy fence");
}

static void a_wait_for_reads_frees_only_the_source(void **directory) {
    for (uint32_t reads_only = 0; reads_only < 2; reads_only++) {
        for (uint32_t uses_target = 0; uses_target < 2; uses_target++) {
            begin_with_copies(1, 32);
            store_in_bulk(0, CELL, TILE);
            lead(0, RT_EVENT_COMMIT_BULK, 0);
            lead(0, RT_EVENT_AWAIT_BULK, rt_pack(reads_only, RT_BULK_READS_ONLY));
            make_access(0, 1, uses_target ? LOAD : SHARED_STORE, uses_target ? CELL : TILE);
            expect_error_if(reads_only && uses_target, run(directory));
        }
    }
}

static void bulk_groups_are_apart_from_those_of_cp_async(void **directory) {
    for (uint32_t choice = 0; choice < 4; choice++) {
        bool is_bulk_copy = choice & 1;
        bool is_bulk_wait = choice & 2;
        begin_with_copies(1, 32);
        if (!is_bulk_copy)
            small_program.sites[TO_GLOBAL].site_flags = 0;
        access_as(0, TO_GLOBAL, SHARED_READ, TILE);
        lead(0, is_bulk_wait ? RT_EVENT_COMMIT_BULK : RT_EVENT_COMMIT_COPIES, 0);
        lead(0, is_bulk_wait ? RT_EVENT_AWAIT_BULK : RT_EVENT_AWAIT_COPIES, 0);
        make_access(0, 1, SHARED_STORE, TILE);
        expect_error_if(is_bulk_copy != is_bulk_wait, run(directory));
    }
}

static void a_fence_counts_anywhere_between_write_and_copy(void **directory) {
    enum {
        BEFORE_WRITE,
        BY_WRITER,
        BY_BYSTANDER,
        BY_WRITER_LATE,
        BY_ISSUER,
        AFTER_COPY,
        PLACES
    };
    for (uint32_t place = 0; place < PLACES; place++) {
        begin_with_copies(1, 96);
        lead(1, RT_EVENT_PROXY_FENCE, place == BEFORE_WRITE ? BOTH_SPACES : 0);
        make_access(1, 1, SHARED_STORE, TILE);
        lead(1, RT_EVENT_PROXY_FENCE, place == BY_WRITER ? BOTH_SPACES : 0);
        lead(2, RT_EVENT_PROXY_FENCE, place == BY_BYSTANDER ? BOTH_SPACES : 0);
        barrier();
        lead(1, RT_EVENT_PROXY_FENCE, place == BY_WRITER_LATE ? BOTH_SPACES : 0);
        lead(0, RT_EVENT_PROXY_FENCE, place == BY_ISSUER ? BOTH_SPACES : 0);
        store_in_bulk(0, CELL, TILE);
        lead(0, RT_EVENT_PROXY_FENCE, place == AFTER_COPY ? BOTH_SPACES : 0);
        await_bulk_groups(0);
        expect_missing_fence_if(place != BY_WRITER && place != BY_ISSUER, run(directory));
    }
}

static void a_fence_covers_only_its_spaces(void **directory) {
    for (uint32_t written = RT_SPACE_SHARED; written <= RT_SPACE_GLOBAL; written++) {
        for (uint32_t fenced = 0; fenced <= BOTH_SPACES; fenced++) {
            bool is_shared = written == RT_SPACE_SHARED;
            begin_with_copies(1, 32);
            make_access(0, 1, is_shared ? SHARED_STORE : STORE, is_shared ? TILE : CELL);
            if (fenced)
                lead(0, RT_EVENT_PROXY_FENCE, fenced);
            load_in_bulk(0);
            struct outcome outcome = run(directory);
            expect_missing_fence_if(!(fenced & written), outcome);
            if (outcome.rows)
                assert_string_equal(outcome.kind, is_shared ? "WAW" : "RAW");
        }
    }
}

static void a_flag_passes_a_fence_on(void **directory) {
    enum {
        NOBODY,
        WRITER,
        READER
    };
    for (uint32_t fencer = NOBODY; fencer <= READER; fencer++) {
        begin_with_copies(2, 32);
        make_access(0, 1, STORE, CELL);
        lead(0, RT_EVENT_PROXY_FENCE, fencer == WRITER ? RT_SPACE_GLOBAL : 0);
        lead(0, RT_EVENT_PUBLISH, RT_SCOPE_DEVICE);
        make_access(0, 1, FLAG_STORE, FLAG);
        make_access(SECOND_BLOCK, 1, FLAG_LOAD, FLAG);
        lead(SECOND_BLOCK, RT_EVENT_OBSERVE, RT_SCOPE_DEVICE);
        lead(SECOND_BLOCK, RT_EVENT_PROXY_FENCE, fencer == READER ? RT_SPACE_GLOBAL : 0);
        load_in_bulk(SECOND_BLOCK);
        expect_missing_fence_if(fencer == NOBODY, run(directory));
    }
}

static void reads_and_cp_async_need_no_fence(void **directory) {
    begin_with_copies(1, 64);
    make_access(1, 1, SHARED_LOAD, TILE);
    barrier();
    load_in_bulk(0);
    expect_missing_fence_if(false, run(directory));

    for (uint32_t is_copy = 0; is_copy < 2; is_copy++) {
        begin_with_copies(1, 64);
        small_program.sites[SHARED_STORE].operation = is_copy ? RT_OP_ASYNC_COPY : RT_OP_STORE;
        small_program.sites[SPARE] = (struct program_site){
            RT_OP_LOAD, RT_SCOPE_WEAK, 5,
            0xf,        SHARED_READ,   RT_SITE_MATRIX | RT_SITE_WARP_WIDE | RT_SITE_ASYNC_PROXY};
        make_access(1, 1, SHARED_STORE, TILE);
        lead(1, RT_EVENT_COMMIT_COPIES, 0);
        lead(1, RT_EVENT_AWAIT_COPIES, 0);
        barrier();
        make_access(0, 1, SPARE, TILE);
        expect_missing_fence_if(!is_copy, run(directory));
    }
}

static void the_copy_that_memcpy_async_chooses_gets_an_info(void **state) {
    (void)state;
    static const char header[] = "/usr/local/cuda/include/cuda/barrier";
    static const struct {
        const char *function, *file;
        enum severity severity;
    } callers[] = {
        {"_ZN4cuda3__412memcpy_asyncIiEEvv", header, SEVERITY_INFO},
        {"_ZN4cuda6device15memcpy_async_txIiEEvv", header, SEVERITY_WARNING},
        {"_Z12memcpy_asyncv", "/src/own.cu", SEVERITY_WARNING},
    };
    for (size_t i = 0; i < sizeof callers / sizeof *callers; i++) {
        struct locations locations;
        locations_init(&locations);
        add_frame(&locations,
                  &(struct rt_frame){1, 0, callers[i].function, callers[i].file, 1, "", ""});
        add_frame(&locations, &(struct rt_frame){2, 1, "cp_async_bulk", header, 2, "", ""});
        assert_int_equal(severity_of_missing_fence(&locations, &(struct site){.frame = 2}),
                         callers[i].severity);
        locations_release(&locations);
    }
}

static void a_reduction_reads_its_source_weakly(void **directory) {
    for (uint32_t has_barrier = 0; has_barrier < 2; has_barrier++) {
        begin_with_copies(1, 64);
        access_as(1, SWAP, SHARED_READ | SHARED_WRITE, TILE);
        if (has_barrier)
            barrier();
        event(0, tensor_copy(RT_TENSOR_REDUCE, 0, 0));
        expect_row_if(true, run_with_matrix(directory),
                      has_barrier ? SEVERITY_WARNING : SEVERITY_ERROR);
    }
}

static void boxes_race_only_within_their_tensor(void **directory) {
    static const struct {
        int32_t corners[2][2];
        bool overlap;
    } pairs[] = {
        {{{0, 0}, {8, 0}}, false},   {{{0, 0}, {4, 3}}, true},   {{{0, 0}, {0, 4}}, false},
        {{{16, 0}, {20, 0}}, false}, {{{12, 0}, {16, 0}}, true}, {{{0, 4}, {0, 6}}, false},
        {{{-8, 0}, {-4, 0}}, false}, {{{-4, -3}, {0, 0}}, true},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        for (enum rt_tensor_action action = RT_TENSOR_STORE; action <= RT_TENSOR_REDUCE; action++) {
            begin_with_copies(2, 32);
            for (uint32_t block = 0; block < 2; block++)
                event(block * SECOND_BLOCK,
                      tensor_copy(action, pairs[i].corners[block][0], pairs[i].corners[block][1]));
            expect_error_if(pairs[i].overlap && action == RT_TENSOR_STORE,
                            run_with_matrix(directory));
        }
    }
}

static void a_multicast_ends_with_each_receivers_phase(void **directory) {
    for (uint32_t waits = 0; waits < 2; waits++) {
        begin_with_copies(2, 32);
        small_program.cluster = 2;
        expect_bytes(0, 128);
        expect_bytes(SECOND_BLOCK, 128);
        struct warp_event copy = tensor_copy(RT_TENSOR_LOAD, 0, 0);
        copy.operands[1] |= rt_pack(3, RT_TENSOR_RECEIVERS);
        event(SECOND_BLOCK, copy);
        use_mbarrier(SECOND_BLOCK, RT_MBARRIER_WAIT, 0);
        make_access(SECOND_BLOCK, 1, SHARED_LOAD, TILE);
        make_access(SECOND_BLOCK, 1, STORE, CELL);
        if (waits)
            use_mbarrier(0, RT_MBARRIER_WAIT, 0);
        make_access(0, 1, SHARED_LOAD, TILE + 124);
        expect_error_if(!waits, run_with_matrix(directory));
    }
}

static void own_shared_bytes(uint32_t bytes) {
    event(0, (struct warp_event){RT_EVENT_DYNAMIC_SHARED, BARRIER, 1, bytes});
}

static void an_unknown_map_raises_no_alarm_and_ends_its_phase(void **directory) {
    begin_with_copies(1, 64);
    own_shared_bytes(1024);
    make_access(0, 1, STORE, CELL);
    expect_bytes(0, 128);
    event(0, tensor_copy(RT_TENSOR_LOAD, 0, 0));
    use_mbarrier(1, RT_MBARRIER_WAIT, 0);
    make_access(1, 1, SHARED_LOAD, TILE);
    make_access(1, 1, LOAD, CELL);
    struct outcome outcome = run(directory);
    assert_int_equal(outcome.rows, 0);
    assert_int_equal(outcome.gaps, GAP_TENSOR_MAP);
    assert_false(gaps_hide_order(outcome.gaps));
}

static void only_a_store_of_its_whole_box_needs_all_values(void **directory) {
    for (int32_t row = 2; row <= 3; row++) {
        begin_with_copies(1, 32);
        own_shared_bytes(1024);
        event(0, tensor_copy(RT_TENSOR_STORE, 0, row));
        expect_row_if(row == 2, run_with_matrix(directory), SEVERITY_WARNING);
    }
}

static void a_box_is_held_against_the_bounds(void **directory) {
    for (uint32_t lacks = 0; lacks < 3; lacks++) {
        struct rt_writer *writer = begin_with_map(directory, matrix);
        uint64_t bytes = 5 * PITCH + 18 * 4 - (lacks == RT_SPACE_GLOBAL);
        write_simulated_record(
            writer,
            (struct rt_record){RT_RECORD_ALLOCATION, .allocation = {CELL, bytes, RT_MEMORY_DEVICE,
                                                                    0, RT_ALLOCATION_BLANK}});
        begin_with_copies(1, 32);
        own_shared_bytes(TILE + 128 - (lacks == RT_SPACE_SHARED));
        event(0, tensor_copy(RT_TENSOR_STORE, 16, 4));
        expect_error_if(lacks, run_after(directory, writer));
    }
}

static void a_box_races_with_another_launch(void **directory) {
    for (uint64_t column = 7; column <= 8; column++) {
        struct rt_writer *writer = begin_with_map(directory, matrix);
        for (uint32_t id = 1; id <= 2; id++) {
            begin_with_copies(1, 32);
            if (id == 1)
                event(0, tensor_copy(RT_TENSOR_STORE, 0, 0));
            else
                make_access(0, 1, LOAD, CELL + PITCH + 4 * column);
            event(0, (struct warp_event){RT_EVENT_EXIT, 0, UINT32_MAX, .last = true});
            write_simulated_kernel(writer, &small_program, (struct rt_launch){id, 0, 1, id});
            write_simulated_events(writer, &small_program, id, 0);
        }
        struct results *results = analyze_simulation(*directory, writer, 1);
        struct findings all = all_findings(results);
        assert_int_equal(all.list.count, column == 7);
        findings_release(&all);
        end_simulation(results);
    }
}

static void garble(uint64_t *word) {
    *word = one_in(4) ? random_below(3) : *word ^ UINT64_C(1) << random_below(one_in(2) ? 8 : 63);
}

static void garble_copy(struct rt_tensor_map *map, struct warp_event *copy) {
    uint64_t *words[] = {&map->address,
                         &map->element_bytes,
                         &map->rank,
                         &map->sizes[0],
                         &map->sizes[1],
                         &map->strides[0],
                         &map->strides[1],
                         &map->box[0],
                         &map->box[1],
                         &map->steps[0],
                         &map->steps[1],
                         &copy->operands[1],
                         &copy->later_operands[1],
                         &copy->later_operands[2],
                         &copy->later_operands[3]};
    for (uint32_t count = 1 + random_below(2); count > 0; count--)
        garble(words[random_below(sizeof words / sizeof *words)]);
    copy->later_operand_count = one_in(8) ? random_below(8) : copy->later_operand_count;
    copy->argument ^= one_in(8) ? 1U << random_below(31) : 0;
    copy->lanes |= one_in(16) ? 2 : 0;
}

static void garbled_maps_and_copies_do_no_harm(void **directory) {
    size_t unfollowed = 0;
    seed_random(1);
    for (size_t round = 0; round < 600; round++) {
        struct rt_tensor_map map = matrix;
        begin_with_copies(2, 32);
        small_program.cluster = 2;
        own_shared_bytes(1024);
        struct warp_event copy = tensor_copy(RT_TENSOR_LOAD + random_below(3), 4, 2);
        garble_copy(&map, &copy);
        event(0, copy);
        make_access(SECOND_BLOCK, 1, STORE, CELL + PITCH + PITCH + 16);
        struct outcome outcome = run_after(directory, begin_with_map(directory, map));
        assert_int_equal(outcome.gaps & ~(uint32_t)(GAP_TENSOR_MAP | GAP_BROKEN_ORDER), 0);
        unfollowed += (outcome.gaps & GAP_TENSOR_MAP) != 0;
    }
    assert_in_range(unfollowed, 100, 500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(a_wait_for_reads_frees_only_the_source),
        TEST_IN_DIRECTORY(bulk_groups_are_apart_from_those_of_cp_async),
        TEST_IN_DIRECTORY(a_fence_counts_anywhere_between_write_and_copy),
        TEST_IN_DIRECTORY(a_fence_covers_only_its_spaces),
        TEST_IN_DIRECTORY(a_flag_passes_a_fence_on),
        TEST_IN_DIRECTORY(reads_and_cp_async_need_no_fence),
        cmocka_unit_test(the_copy_that_memcpy_async_chooses_gets_an_info),
        TEST_IN_DIRECTORY(a_reduction_reads_its_source_weakly),
        TEST_IN_DIRECTORY(boxes_race_only_within_their_tensor),
        TEST_IN_DIRECTORY(a_multicast_ends_with_each_receivers_phase),
        TEST_IN_DIRECTORY(an_unknown_map_raises_no_alarm_and_ends_its_phase),
        TEST_IN_DIRECTORY(only_a_store_of_its_whole_box_needs_all_values),
        TEST_IN_DIRECTORY(a_box_is_held_against_the_bounds),
        TEST_IN_DIRECTORY(a_box_races_with_another_launch),
        TEST_IN_DIRECTORY(garbled_maps_and_copies_do_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
