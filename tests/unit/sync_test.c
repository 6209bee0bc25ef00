/* What the random programs do not reach of flags, mbarriers and clusters. */
#include "analyzer/model/launch.h"
#include "tests/support/small_launch.h"
#include "tests/support/unit.h"

enum {
    TILE = 64,
    MBARRIER = 8,
    SECOND_BLOCK = PROGRAM_WARPS,
};

#define FLAG (CELL + 64)

static uint64_t ticket;

static void ticketed(uint32_t warp, uint32_t lanes, enum rt_event_kind kind, uint32_t argument) {
    event(warp, (struct warp_event){kind, BARRIER, lanes, argument, {++ticket, MBARRIER}});
}

static void mbarrier(uint32_t warp, uint32_t lanes, enum rt_mbarrier_action action,
                     uint32_t value) {
    ticketed(warp, lanes, RT_EVENT_MBARRIER, action | (uint32_t)rt_pack(value, RT_MBARRIER_VALUE));
}

static void arrive_in_phase(uint32_t warp, uint32_t parity) {
    event(warp,
          (struct warp_event){RT_EVENT_MBARRIER,
                              BARRIER,
                              1,
                              RT_MBARRIER_ARRIVE | (uint32_t)rt_pack(1, RT_MBARRIER_VALUE),
                              {++ticket, MBARRIER | rt_pack(1 + parity, RT_MBARRIER_OPEN_PHASE)}});
}

static void release(uint32_t warp, uint64_t flag) {
    ticketed(warp, 1, RT_EVENT_PUBLISH, RT_SCOPE_DEVICE);
    make_access(warp, 1, FLAG_STORE, flag);
}

static void acquire(uint32_t warp, uint64_t flag) {
    make_access(warp, 1, FLAG_LOAD, flag);
    ticketed(warp, 1, RT_EVENT_OBSERVE, RT_SCOPE_DEVICE);
}

static void expect(struct outcome outcome, size_t rows, uint32_t gaps) {
    assert_int_equal(outcome.rows, rows);
    assert_int_equal(outcome.gaps, gaps);
}

static void shared_memory_may_be_ordered_through_another_block(void **directory) {
    for (size_t breaks = 0; breaks < 2; breaks++) {
        begin(2, 64);
        make_access(1, 1, SHARED_STORE, TILE);
        release(1, FLAG);
        acquire(SECOND_BLOCK, FLAG + 8 * breaks);
        release(SECOND_BLOCK, FLAG + 4);
        acquire(0, FLAG + 4);
        make_access(0, 1, SHARED_LOAD, TILE);
        expect(run(directory), breaks, 0);
    }
}

static void a_flag_from_the_host_leaves_races_in_doubt(void **directory) {
    for (size_t is_host_memory = 0; is_host_memory < 2; is_host_memory++) {
        struct rt_writer *writer = begin_simulation(*directory);
        write_simulated_record(
            writer,
            (struct rt_record){
                RT_RECORD_ALLOCATION,
                .allocation = {FLAG, 8, is_host_memory ? RT_MEMORY_HOST : RT_MEMORY_DEVICE}});
        begin(2, 32);
        make_access(0, 1, STORE, CELL);
        release(0, FLAG);
        acquire(SECOND_BLOCK, FLAG + 4);
        make_access(SECOND_BLOCK, 1, LOAD, CELL);
        expect(run_after(directory, writer), !is_host_memory,
               is_host_memory ? GAP_FOREIGN_FLAG : 0);
    }
}

static void what_a_flag_hands_over_is_not_unwritten(void **directory) {
    for (uint64_t reads_beside = 0; reads_beside < 2; reads_beside++) {
        struct rt_writer *writer = begin_simulation(*directory);
        write_simulated_record(
            writer,
            (struct rt_record){RT_RECORD_ALLOCATION, .allocation = {CELL, 128, RT_MEMORY_DEVICE, 0,
                                                                    RT_ALLOCATION_BLANK}});
        begin(2, 32);
        make_access(SECOND_BLOCK, 1, STORE, CELL);
        release(SECOND_BLOCK, FLAG);
        acquire(0, FLAG);
        make_access(0, 1, LOAD, CELL + 32 * reads_beside);
        make_access(0, 1, STORE, CELL + 32 * reads_beside);
        expect(run_after(directory, writer), reads_beside, 0);
    }
}

static void one_who_drops_out_is_not_awaited_again(void **directory) {
    for (size_t drops = 0; drops < 2; drops++) {
        begin(1, 96);
        mbarrier(0, 1, RT_MBARRIER_INIT, 2);
        mbarrier(1, 1, drops ? RT_MBARRIER_DROP : RT_MBARRIER_ARRIVE, 1);
        mbarrier(0, 1, RT_MBARRIER_ARRIVE, 1);
        make_access(0, 1, SHARED_STORE, TILE);
        mbarrier(0, 1, RT_MBARRIER_ARRIVE, 1);
        mbarrier(2, 1, RT_MBARRIER_WAIT, RT_UNKNOWN_PARITY);
        make_access(2, 1, SHARED_LOAD, TILE);
        expect(run(directory), !drops, 0);
    }
}

static void a_count_that_is_too_small_leaves_lanes_to_the_next_phase(void **directory) {
    for (uint32_t count = 24; count <= 32; count += 8) {
        begin(1, 64);
        mbarrier(0, 1, RT_MBARRIER_INIT, count);
        make_access(0, 1U << 31, SHARED_STORE, TILE);
        mbarrier(0, UINT32_MAX, RT_MBARRIER_ARRIVE, 1);
        mbarrier(1, 1, RT_MBARRIER_WAIT, 0);
        make_access(1, 1, SHARED_LOAD, TILE);
        expect(run(directory), count < 32, 0);
    }
}

static void a_wait_for_the_wrong_phase_does_not_end_a_copy(void **directory) {
    for (uint32_t parity = 0; parity < 2; parity++) {
        begin(1, 32);
        mbarrier(0, 1, RT_MBARRIER_INIT, 1);
        mbarrier(0, 1, RT_MBARRIER_EXPECT, 4);
        mbarrier(0, 1, RT_MBARRIER_ARRIVE, 1);
        mbarrier(0, 1, RT_MBARRIER_TRANSFER, 4);
        make_access(0, 1, BULK_STORE, TILE);
        mbarrier(0, 1, RT_MBARRIER_WAIT, parity);
        make_access(0, 1, SHARED_LOAD, TILE);
        struct outcome outcome = run(directory);
        expect(outcome, parity, 0);
        assert_int_equal(outcome.severity, parity ? SEVERITY_ERROR : SEVERITY_NONE);
    }
}

static void without_a_count_an_arrival_names_its_phase(void **directory) {
    for (uint32_t parity = 0; parity < 2; parity++) {
        begin(1, 96);
        arrive_in_phase(0, 1);
        mbarrier(0, 1, RT_MBARRIER_INIT, 0);
        arrive_in_phase(0, 0);
        make_access(1, 1, SHARED_STORE, TILE);
        arrive_in_phase(1, parity);
        mbarrier(2, 1, RT_MBARRIER_WAIT, 0);
        make_access(2, 1, SHARED_LOAD, TILE);
        expect(run(directory), parity, 0);
    }
}

static void without_a_count_a_wait_ends_the_phase(void **directory) {
    for (uint32_t parity = 0; parity < 2; parity++) {
        for (uint32_t first = 0; first < 2; first++) {
            begin(1, 64);
            mbarrier(1, 1, RT_MBARRIER_WAIT, !first);
            make_access(0, 1, SHARED_STORE, TILE);
            mbarrier(0, 1, RT_MBARRIER_ARRIVE, 1);
            mbarrier(1, 1, RT_MBARRIER_WAIT, parity);
            make_access(1, 1, SHARED_LOAD, TILE);
            expect(run(directory), parity != first, 0);
        }
    }
}

static void a_wgmma_ends_for_its_whole_warpgroup(void **directory) {
    for (uint32_t left = 0; left < 2; left++) {
        begin(1, 128);
        small_program.sites[OTHER_LOAD] = (struct program_site){RT_OP_LOAD,
                                                                RT_SCOPE_WEAK,
                                                                2,
                                                                0xf,
                                                                RT_ACCESS_READ | RT_ACCESS_SHARED,
                                                                RT_SITE_MATRIX | RT_SITE_WARP_WIDE};
        for (uint32_t warp = 0; warp < 4; warp++) {
            event(warp, (struct warp_event){RT_EVENT_COMMIT_MATRICES, BARRIER, UINT32_MAX});
            if (warp == 3)
                make_access(warp, 1, OTHER_LOAD, TILE);
            event(warp, (struct warp_event){RT_EVENT_COMMIT_MATRICES, BARRIER, UINT32_MAX});
        }
        event(0, (struct warp_event){RT_EVENT_AWAIT_MATRICES, BARRIER, UINT32_MAX, left});
        make_access(0, 1, SHARED_STORE, TILE);
        expect(run(directory), left, 0);
    }
}

static void a_fence_serves_a_flag_beyond_a_barrier(void **directory) {
    uint64_t fence =
        RT_SCOPE_DEVICE | rt_pack(1, RT_FENCE_RELEASES) | rt_pack(1, RT_FENCE_ACQUIRES);
    for (uint32_t fences_first = 0; fences_first < 2; fences_first++) {
        begin(2, 64);
        for (uint32_t step = 0; step < 2; step++) {
            if (step == fences_first)
                make_access(1, 1, STORE, CELL);
            else
                event(1, (struct warp_event){RT_EVENT_FENCE, BARRIER, 1, (uint32_t)fence});
        }
        for (uint32_t warp = 0; warp < 2; warp++)
            event(warp, (struct warp_event){RT_EVENT_BARRIER, BARRIER, UINT32_MAX});
        ticketed(0, 1, RT_EVENT_PUBLISH, 0);
        make_access(0, 1, FLAG_STORE, FLAG);
        make_access(SECOND_BLOCK, 1, FLAG_LOAD, FLAG);
        ticketed(SECOND_BLOCK, 1, RT_EVENT_OBSERVE, 0);
        for (uint32_t warp = 0; warp < 2; warp++)
            event(SECOND_BLOCK + warp, (struct warp_event){RT_EVENT_BARRIER, BARRIER, UINT32_MAX});
        event(SECOND_BLOCK + 1, (struct warp_event){RT_EVENT_FENCE, BARRIER, 1, (uint32_t)fence});
        make_access(SECOND_BLOCK + 1, 1, LOAD, CELL);
        expect(run(directory), fences_first, 0);
    }
}

static void a_fence_that_may_not_have_run_is_named_where_it_matters(void **directory) {
    uint64_t fence =
        RT_SCOPE_DEVICE | rt_pack(1, RT_FENCE_RELEASES) | rt_pack(1, RT_FENCE_UNCERTAIN);
    for (uint32_t matters = 0; matters < 2; matters++) {
        for (uint32_t reader = 1; reader <= SECOND_BLOCK; reader += SECOND_BLOCK - 1) {
            begin(2, 64);
            make_access(0, 1, STORE, CELL);
            event(0, (struct warp_event){RT_EVENT_FENCE, BARRIER, 1, (uint32_t)fence});
            ticketed(0, 1, RT_EVENT_PUBLISH, matters ? 0 : RT_SCOPE_DEVICE);
            make_access(0, 1, FLAG_STORE, FLAG);
            acquire(reader, FLAG);
            make_access(reader, 1, LOAD, CELL);
            expect(run(directory), 0, matters ? GAP_UNCERTAIN_FENCE : 0);
        }
    }
}

static void a_plain_store_to_a_polled_flag_may_release(void **directory) {
    for (uint32_t fences = 0; fences < 2; fences++) {
        begin(1, 64);
        small_program.sites[OTHER_LOAD] = (struct program_site){
            RT_OP_LOAD, RT_SCOPE_BLOCK, 2, 0xf, RT_ACCESS_READ | RT_ACCESS_SHARED, RT_SITE_POLLED};
        make_access(0, 1, STORE, CELL);
        ticketed(0, 1, RT_EVENT_PUBLISH, fences ? RT_SCOPE_BLOCK : 0);
        make_access(0, 1, SHARED_STORE, TILE);
        make_access(1, 1, OTHER_LOAD, TILE);
        ticketed(1, 1, RT_EVENT_OBSERVE, RT_SCOPE_BLOCK);
        make_access(1, 1, LOAD, CELL);
        struct outcome outcome = run(directory);
        expect(outcome, fences ? 1 : 2, 0);
        assert_int_equal(outcome.severity, SEVERITY_INFO);
    }
}

static void a_lane_at_a_barrier_has_not_voted(void **directory) {
    begin(1, 32);
    event(0, (struct warp_event){RT_EVENT_BARRIER, BARRIER, 1});
    ticketed(0, 3, RT_EVENT_PUBLISH, 0);
    make_access(0, 2, FLAG_STORE, FLAG);
    event(0, (struct warp_event){RT_EVENT_BARRIER, BARRIER, ~1U});
    make_access(0, 1, STORE, CELL);
    make_access(0, 2, LOAD, CELL);
    expect(run(directory), 1, 0);
}

static void begin_with_race(void) {
    begin(1, 64);
    make_access(0, 1, STORE, CELL);
    make_access(1, 1, LOAD, CELL);
}

static void events_that_do_not_fit_raise_no_alarm(void **directory) {
    begin_with_race();
    mbarrier(0, 1, (enum rt_mbarrier_action)(RT_MBARRIER_INVALIDATE + 1), 1);
    expect(run(directory), 0, GAP_BROKEN_ORDER);

    begin_with_race();
    release(0, FLAG);
    ticket -= 2;
    release(0, FLAG);
    expect(run(directory), 0, GAP_BROKEN_ORDER);

    begin_with_race();
    make_access(0, 1, SHARED_LOAD, rt_pack(2, RT_SHARED_PEER));
    expect(run(directory), 0, GAP_BROKEN_ORDER);

    begin_with_race();
    for (int i = 0; i < 2; i++)
        event(0, (struct warp_event){RT_EVENT_ARRIVE, BARRIER, UINT32_MAX, 1 | 64 << 8});
    expect(run(directory), 0, GAP_BARRIERS | GAP_BROKEN_ORDER);
}

static void garbled_events_do_no_harm(void **directory) {
    static struct program programs[50];
    for (uint64_t seed = 1; seed <= 20; seed++) {
        seed_random(seed);
        for (struct program *program = programs; program < programs + 50; program++) {
            generate_ordered_program(program);
            FOR_EACH (step, program->steps) {
                struct warp_event *garbled = &step->event;
                if (step->kind != STEP_EVENT || garbled->last || !one_in(12))
                    continue;
                garbled->kind = one_in(2) ? garbled->kind : 1 + random_below(RT_EVENT_WRONG_MASK);
                garbled->argument ^= 1U << random_below(one_in(2) ? 6 : 31);
                garbled->operands[random_below(2)] ^= UINT64_C(1) << random_below(63);
            }
        }
        struct results *results = simulate_and_analyze(*directory, programs, 50, 0, 2);
        assert_int_equal(results->problems.texts.count, 0);
        end_simulation(results);
    }
}

static void each_block_has_one_place_in_a_cluster(void **state) {
    (void)state;
    struct rt_launch launch = {.grid = {4, 6, 4}, .block = {1, 1, 1}, .cluster = {2, 3, 2}};
    struct launch_layout layout = layout_of(&launch, NULL);
    assert_true(layout.is_supported);
    assert_int_equal(layout.cluster_blocks, 12);
    assert_int_equal(first_block_of_cluster(&layout, 3 + 4 * (5 + 6 * 3)), 2 + 4 * (3 + 6 * 2));
    assert_int_equal(block_of_rank(&layout, 2, 1 + 2 * (2 + 3 * 1)), 3 + 4 * (2 + 6 * 1));
    launch.cluster[0] = 3;
    assert_false(layout_of(&launch, NULL).is_supported);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(shared_memory_may_be_ordered_through_another_block),
        TEST_IN_DIRECTORY(a_flag_from_the_host_leaves_races_in_doubt),
        TEST_IN_DIRECTORY(what_a_flag_hands_over_is_not_unwritten),
        TEST_IN_DIRECTORY(one_who_drops_out_is_not_awaited_again),
        TEST_IN_DIRECTORY(a_count_that_is_too_small_leaves_lanes_to_the_next_phase),
        TEST_IN_DIRECTORY(a_wait_for_the_wrong_phase_does_not_end_a_copy),
        TEST_IN_DIRECTORY(without_a_count_an_arrival_names_its_phase),
        TEST_IN_DIRECTORY(without_a_count_a_wait_ends_the_phase),
        TEST_IN_DIRECTORY(a_wgmma_ends_for_its_whole_warpgroup),
        TEST_IN_DIRECTORY(a_fence_serves_a_flag_beyond_a_barrier),
        TEST_IN_DIRECTORY(a_fence_that_may_not_have_run_is_named_where_it_matters),
        TEST_IN_DIRECTORY(a_plain_store_to_a_polled_flag_may_release),
        TEST_IN_DIRECTORY(a_lane_at_a_barrier_has_not_voted),
        TEST_IN_DIRECTORY(events_that_do_not_fit_raise_no_alarm),
        TEST_IN_DIRECTORY(garbled_events_do_no_harm),
        cmocka_unit_test(each_block_has_one_place_in_a_cluster),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
