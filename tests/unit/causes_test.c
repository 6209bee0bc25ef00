/* Hazards with a cause of their own: that each gets it and its remedy, and where its rule ends. */
#include "tests/support/small_launch.h"
#include "tests/support/unit.h"

/* These sites get other roles here. */
#define SETUP SAME_STORE
#define ARRIVAL SWAP
#define WAIT OTHER_LOAD

enum {
    MBARRIER = 8,
    TILE = 64,
    SECOND_BLOCK = PROGRAM_WARPS,
    VOLATILE_DATA = RT_SITE_VOLATILE | RT_SITE_DATA,
};

#define FLAG (CELL + 64)
#define IN_PEER(rank, address) (rt_pack(1 + (rank), RT_SHARED_PEER) + (address))

static uint64_t ticket;

static void expect_clean(struct outcome outcome) {
    assert_int_equal(outcome.gaps, 0);
    assert_in_range(outcome.severity, SEVERITY_NONE, SEVERITY_INFO);
    assert_in_range(outcome.rows, 0, 1);
}

/* `cause` may be NULL. */
static void expect_race_if(bool is_faulty, struct outcome outcome, const char *cause,
                           enum remedy remedy) {
    if (!is_faulty) {
        expect_clean(outcome);
        return;
    }
    assert_int_equal(outcome.gaps, 0);
    assert_int_equal(outcome.rows, 1);
    assert_in_range(outcome.severity, SEVERITY_WARNING, SEVERITY_ERROR);
    assert_string_equal(outcome.cause ? outcome.cause : "", cause ? cause : "");
    assert_int_equal(outcome.remedy, remedy);
    assert_int_equal(outcome.is_removed, remedy < REMEDY_EXIT_BARRIER);
}

static void lead(uint32_t warp, enum rt_event_kind kind, uint32_t site, uint64_t argument,
                 uint64_t operand) {
    event(warp, (struct warp_event){kind, site, 1, (uint32_t)argument, {++ticket, operand}});
}

static void fence(uint32_t warp, enum rt_scope scope, enum rt_fence_restriction restriction) {
    lead(warp, RT_EVENT_FENCE, BARRIER,
         scope | rt_pack(1, RT_FENCE_RELEASES) | rt_pack(1, RT_FENCE_ACQUIRES) |
             rt_pack(restriction, RT_FENCE_RESTRICTION),
         0);
}

static void set_flag(uint32_t warp) {
    lead(warp, RT_EVENT_PUBLISH, BARRIER, 0, 0);
    make_access(warp, 1, FLAG_STORE, FLAG);
}

static void read_flag(uint32_t warp) {
    make_access(warp, 1, FLAG_LOAD, FLAG);
    lead(warp, RT_EVENT_OBSERVE, BARRIER, 0, 0);
}

static void barrier(uint32_t warps, uint64_t argument) {
    FOR_EACH_BIT (warp, warps)
        event(warp, (struct warp_event){RT_EVENT_BARRIER, BARRIER, UINT32_MAX, (uint32_t)argument});
}

static void make_volatile(enum site_name site, uint32_t flags) {
    small_program.sites[site].scope = RT_SCOPE_SYSTEM;
    small_program.sites[site].site_flags = flags;
}

static void volatile_data_races_and_a_flag_does_not(void **directory) {
    static const struct {
        uint32_t load, store;
        bool races;
    } pairs[] = {
        {VOLATILE_DATA, RT_SITE_VOLATILE, true},
        {RT_SITE_VOLATILE | RT_SITE_TESTED, VOLATILE_DATA, true},
        {RT_SITE_VOLATILE | RT_SITE_TESTED, RT_SITE_VOLATILE, false},
        {RT_SITE_VOLATILE, VOLATILE_DATA, false},
        {RT_SITE_NOT_VOLATILE | RT_SITE_DATA, RT_SITE_NOT_VOLATILE | RT_SITE_DATA, false},
        {0, 0, false},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        begin(1, 64);
        make_volatile(LOAD, pairs[i].load);
        make_volatile(STORE, pairs[i].store);
        make_access(0, 1, STORE, CELL);
        make_access(1, 1, LOAD, CELL);
        expect_race_if(pairs[i].races, run(directory), CAUSE_VOLATILE, REMEDY_SYNCTHREADS);
    }
}

static void only_a_counter_spares_volatile_data_its_acquire(void **directory) {
    static const uint32_t reads[] = {RT_SITE_TESTED, 0, RT_SITE_TESTED | RT_SITE_EXCHANGE};
    for (size_t i = 0; i < sizeof reads / sizeof *reads; i++) {
        begin(2, 32);
        make_volatile(LOAD, VOLATILE_DATA);
        make_volatile(STORE, VOLATILE_DATA);
        small_program.sites[FLAG_LOAD] = (struct program_site){
            RT_OP_ATOMIC, RT_SCOPE_DEVICE, 7, 0xf, RT_ACCESS_READ | RT_ACCESS_WRITE, reads[i]};
        make_access(0, 1, STORE, CELL);
        fence(0, RT_SCOPE_DEVICE, RT_FENCE_FOR_ALL);
        set_flag(0);
        read_flag(SECOND_BLOCK);
        make_access(SECOND_BLOCK, 1, LOAD, CELL);
        expect_race_if(i > 0, run(directory), CAUSE_VOLATILE, REMEDY_ACQUIRE);
    }
}

static void each_element_of_a_vector_may_be_a_flag(void **directory) {
    for (int store_is_vector = 0; store_is_vector < 2; store_is_vector++) {
        begin(2, 32);
        small_program.sites[FLAG_LOAD].site_flags = small_program.sites[FLAG_STORE].site_flags =
            (uint32_t)rt_pack(3, RT_SITE_SCALAR);
        make_access(0, 1, STORE, CELL);
        lead(0, RT_EVENT_PUBLISH, BARRIER, RT_SCOPE_DEVICE, 0);
        struct warp_access *store = access_row(0, FLAG_STORE, store_is_vector ? FLAG : FLAG + 4, 0);
        store->lanes = 1;
        store->byte_mask = store_is_vector ? 0xff : 0xf;
        struct warp_access *load =
            access_row(SECOND_BLOCK, FLAG_LOAD, store_is_vector ? FLAG + 4 : FLAG, 0);
        load->lanes = 1;
        load->byte_mask = store_is_vector ? 0xf : 0xff;
        lead(SECOND_BLOCK, RT_EVENT_OBSERVE, BARRIER, RT_SCOPE_DEVICE, 0);
        make_access(SECOND_BLOCK, 1, LOAD, CELL);
        make_access(SECOND_BLOCK, 1, OTHER_LOAD, FLAG + 4);
        expect_clean(run(directory));
    }
}

static void stores_of_one_value_are_infos_as_far_as_it_is_uniform(void **directory) {
    static const struct {
        uint32_t values[2], other_warp;
        bool is_info;
    } pairs[] = {
        {{4 | RT_UNIFORM_IN_LAUNCH, 4 | RT_UNIFORM_IN_LAUNCH}, SECOND_BLOCK, true},
        {{4 | RT_UNIFORM_IN_LAUNCH, 8 | RT_UNIFORM_IN_LAUNCH}, 1, false},
        {{4 | RT_UNIFORM_IN_BLOCK, 4 | RT_UNIFORM_IN_BLOCK}, 1, true},
        {{4 | RT_UNIFORM_IN_BLOCK, 4 | RT_UNIFORM_IN_BLOCK}, SECOND_BLOCK, false},
        {{0, 0}, 1, false},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        begin(2, 64);
        small_program.sites[STORE].value = pairs[i].values[0];
        small_program.sites[SAME_STORE].value = pairs[i].values[1];
        make_access(0, 1, STORE, CELL);
        make_access(pairs[i].other_warp, 1, SAME_STORE, CELL);
        struct outcome outcome = run(directory);
        assert_int_equal(outcome.severity, pairs[i].is_info ? SEVERITY_INFO : SEVERITY_ERROR);
        assert_int_equal(outcome.cause != NULL, pairs[i].is_info);
    }
}

static void a_load_that_may_be_discarded_is_an_info(void **directory) {
    begin(1, 64);
    small_program.sites[SHARED_LOAD].site_flags = RT_SITE_DISCARDED;
    make_access(0, 1, SHARED_STORE, TILE);
    make_access(1, 1, SHARED_LOAD, TILE);
    struct outcome outcome = run(directory);
    assert_int_equal(outcome.severity, SEVERITY_INFO);
    assert_string_equal(outcome.cause, CAUSE_DISCARDED);
}

static void a_non_coherent_load_may_only_precede_the_write(void **directory) {
    for (uint32_t reader = 0; reader < 2; reader++) {
        for (int writes_first = 0; writes_first < 2; writes_first++) {
            begin(1, 64);
            small_program.sites[LOAD].site_flags = RT_SITE_NON_COHERENT;
            make_access(writes_first ? 0 : reader, 1, writes_first ? STORE : LOAD, CELL);
            barrier(reader ? 3 : 0, 0);
            make_access(writes_first ? reader : 0, 1, writes_first ? LOAD : STORE, CELL);
            expect_race_if(writes_first, run(directory), CAUSE_NON_COHERENT, REMEDY_COHERENT_LOAD);
        }
    }
}

static void a_loop_may_read_ahead_of_its_writes_non_coherently(void **directory) {
    begin(1, 32);
    small_program.sites[LOAD].site_flags = RT_SITE_NON_COHERENT;
    for (uint64_t round = 0; round < 8; round++) {
        make_access(0, 1, STORE, CELL + 4 * round);
        make_access(0, 1, LOAD, CELL + 4 * round + 4);
    }
    expect_clean(run(directory));
}

static void atomics_must_be_of_one_size_but_for_an_emulated_one(void **directory) {
    static const struct {
        enum rt_operation operation;
        uint32_t scalar, other_scalar;
        bool races;
    } pairs[] = {{RT_OP_ATOMIC, 4, 3, true},
                 {RT_OP_ATOMIC, 3, 3, false},
                 {RT_OP_ATOMIC, 4, 0, false},
                 {RT_OP_COMPARE_AND_SWAP, 4, 3, true},
                 {RT_OP_COMPARE_AND_SWAP, 3, 2, false}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        begin(2, 32);
        struct program_site *sites = small_program.sites;
        sites[SWAP].operation = pairs[i].operation;
        sites[SWAP].site_flags = (uint32_t)rt_pack(pairs[i].scalar, RT_SITE_SCALAR);
        sites[STORE] =
            (struct program_site){RT_OP_ATOMIC,
                                  RT_SCOPE_DEVICE,
                                  3,
                                  0xf,
                                  sites[SWAP].flags,
                                  (uint32_t)rt_pack(pairs[i].other_scalar, RT_SITE_SCALAR)};
        make_access(0, 1, SWAP, CELL);
        make_access(SECOND_BLOCK, 1, STORE, CELL);
        expect_race_if(pairs[i].races, run(directory), CAUSE_MIXED_SIZES, REMEDY_ONE_SIZE);
    }
}

static void two_groups_may_share_a_barrier_only_in_turn(void **directory) {
    for (uint32_t takes_turns = 0; takes_turns < 2; takes_turns++) {
        begin(1, 128);
        make_access(0, 1, SHARED_STORE, TILE);
        barrier(0x3, 1 | rt_pack(64, RT_BARRIER_THREADS));
        make_access(1, 1, SHARED_LOAD, TILE);
        barrier(takes_turns ? 0xd : 0, 2 | rt_pack(96, RT_BARRIER_THREADS));
        barrier(0xc, 1 | rt_pack(64, RT_BARRIER_THREADS));
        expect_race_if(!takes_turns, run(directory), NULL, REMEDY_BARRIER_ID);
    }
}

static void use_mbarrier(uint32_t warp, enum rt_mbarrier_action action, uint32_t value,
                         uint64_t address) {
    uint32_t site = action == RT_MBARRIER_INIT || action == RT_MBARRIER_INVALIDATE ? SETUP
                    : action == RT_MBARRIER_WAIT                                   ? WAIT
                                                                                   : ARRIVAL;
    lead(warp, RT_EVENT_MBARRIER, site, action | rt_pack(value, RT_MBARRIER_VALUE), address);
}

static void begin_with_mbarrier(uint32_t blocks, uint32_t threads, uint32_t count) {
    begin(blocks, threads);
    small_program.cluster = blocks;
    small_program.sites[SETUP] = (struct program_site){RT_OP_MBARRIER, .line = 4};
    small_program.sites[ARRIVAL] = (struct program_site){RT_OP_MBARRIER, RT_SCOPE_CLUSTER, 5};
    small_program.sites[WAIT] = (struct program_site){RT_OP_MBARRIER, RT_SCOPE_CLUSTER, 2};
    small_program.sites[FLAG_STORE] = (struct program_site){RT_OP_CLUSTER_ARRIVE, .line = 8};
    use_mbarrier(0, RT_MBARRIER_INIT, count, MBARRIER);
}

static void cluster_barrier(void) {
    for (enum rt_event_kind kind = RT_EVENT_CLUSTER_ARRIVE; kind <= RT_EVENT_CLUSTER_WAIT; kind++)
        for (uint32_t warp = 0; warp <= SECOND_BLOCK; warp += SECOND_BLOCK)
            event(warp, (struct warp_event){kind, FLAG_STORE, UINT32_MAX, 0, {++ticket}});
}

static void an_mbarrier_must_be_set_up_before_its_use(void **directory) {
    for (uint32_t publishes = 0; publishes < 2; publishes++) {
        begin_with_mbarrier(1, 64, 1);
        barrier(publishes ? 3 : 0, 0);
        use_mbarrier(1, RT_MBARRIER_ARRIVE, 1, MBARRIER);
        expect_race_if(!publishes, run(directory), CAUSE_MBARRIER_SETUP, REMEDY_SYNCTHREADS);
    }
}

static void an_invalidation_need_not_follow_all_arrivals(void **directory) {
    begin_with_mbarrier(1, 64, 1);
    barrier(3, 0);
    use_mbarrier(1, RT_MBARRIER_ARRIVE, 1, MBARRIER);
    use_mbarrier(0, RT_MBARRIER_INVALIDATE, 0, MBARRIER);
    expect_clean(run(directory));
}

static void an_init_by_some_lane_races_only_with_uses_by_other_warps(void **directory) {
    for (uint32_t is_published = 0; is_published < 2; is_published++) {
        begin_with_mbarrier(1, 64, 0);
        small_program.sites[SETUP].site_flags = RT_SITE_WARP_WIDE;
        const uint64_t addresses[] = {MBARRIER, TILE, 1 << 20};
        for (size_t i = 0; i < sizeof addresses / sizeof *addresses; i++)
            event(0, (struct warp_event){RT_EVENT_MBARRIER,
                                         SETUP,
                                         UINT32_MAX,
                                         RT_MBARRIER_INIT,
                                         {++ticket, addresses[i]}});
        use_mbarrier(0, RT_MBARRIER_ARRIVE, 1, MBARRIER);
        make_access(1, 1, SHARED_STORE, TILE);
        if (is_published)
            barrier(3, 0);
        use_mbarrier(1, RT_MBARRIER_ARRIVE, 1, MBARRIER);
        expect_race_if(!is_published, run(directory), CAUSE_MBARRIER_SETUP, REMEDY_SYNCTHREADS);
    }
}

static void a_fence_for_inits_releases_nothing_else(void **directory) {
    for (uint32_t choice = 0; choice < 3; choice++) {
        begin_with_mbarrier(2, 32, 1);
        small_program.sites[FLAG_STORE].site_flags = RT_SITE_RELAXED;
        make_access(0, 1, SHARED_STORE, TILE);
        if (choice)
            fence(0, RT_SCOPE_CLUSTER, RT_FENCE_FOR_MBARRIER_INIT);
        cluster_barrier();
        use_mbarrier(SECOND_BLOCK, RT_MBARRIER_ARRIVE, 1, IN_PEER(0, MBARRIER));
        if (choice == 2)
            make_access(SECOND_BLOCK, 1, SHARED_LOAD, IN_PEER(0, TILE));
        cluster_barrier();
        expect_race_if(choice != 1, run(directory), choice ? NULL : CAUSE_MBARRIER_SETUP,
                       choice ? REMEDY_FULL_FENCE : REMEDY_ORDERED_ARRIVAL);
    }
}

static void block_scope_frees_a_slot_but_brings_no_value(void **directory) {
    for (enum site_name narrow = WAIT; narrow <= ARRIVAL; narrow += ARRIVAL - WAIT) {
        for (int brings_value = 0; brings_value < 2; brings_value++) {
            begin_with_mbarrier(2, 32, 1);
            small_program.sites[narrow].scope = RT_SCOPE_BLOCK;
            cluster_barrier();
            make_access(SECOND_BLOCK, 1, brings_value ? STORE : LOAD, CELL);
            use_mbarrier(SECOND_BLOCK, RT_MBARRIER_ARRIVE, 1, IN_PEER(0, MBARRIER));
            use_mbarrier(0, RT_MBARRIER_WAIT, 0, MBARRIER);
            make_access(0, 1, brings_value ? LOAD : STORE, CELL);
            expect_race_if(brings_value, run(directory), NULL, REMEDY_MBARRIER_SCOPE);
        }
    }
}

static void a_phase_must_expect_all_bytes_with_or_without_a_count(void **directory) {
    for (uint32_t count = 0; count < 2; count++) {
        for (uint32_t bytes = 2; bytes <= 4; bytes += 2) {
            begin_with_mbarrier(1, 32, count);
            use_mbarrier(0, RT_MBARRIER_EXPECT, bytes, MBARRIER);
            use_mbarrier(0, RT_MBARRIER_ARRIVE, 1, MBARRIER);
            use_mbarrier(0, RT_MBARRIER_TRANSFER, 4, MBARRIER);
            make_access(0, 1, BULK_STORE, TILE);
            use_mbarrier(0, RT_MBARRIER_WAIT, 0, MBARRIER);
            make_access(0, 1, SHARED_LOAD, TILE);
            expect_race_if(bytes < 4, run(directory), NULL, REMEDY_EXPECT_BYTES);
        }
    }
}

static void a_bulk_copy_orders_only_its_own_bytes(void **directory) {
    for (uint64_t beside = 0; beside <= 4; beside += 4) {
        begin_with_mbarrier(1, 64, 1);
        barrier(3, 0);
        use_mbarrier(0, RT_MBARRIER_EXPECT, 4, MBARRIER);
        use_mbarrier(0, RT_MBARRIER_ARRIVE, 1, MBARRIER);
        make_access(0, 1, SHARED_STORE, TILE + beside);
        use_mbarrier(0, RT_MBARRIER_TRANSFER, 4, MBARRIER);
        make_access(0, 1, BULK_STORE, TILE);
        use_mbarrier(1, RT_MBARRIER_WAIT, 0, MBARRIER);
        make_access(1, 1, SHARED_LOAD, TILE + beside);
        expect_race_if(beside, run(directory), NULL, REMEDY_MOVE_UP);
    }
}

static void a_block_must_outlive_its_peers_accesses(void **directory) {
    for (int stays = 0; stays < 2; stays++) {
        begin_with_mbarrier(2, 32, 1);
        make_access(0, 1, SHARED_STORE, TILE);
        cluster_barrier();
        make_access(SECOND_BLOCK, 1, SHARED_LOAD, IN_PEER(0, TILE));
        if (stays)
            cluster_barrier();
        expect_race_if(!stays, run(directory), CAUSE_EXIT, REMEDY_EXIT_BARRIER);
    }
}

static void begin_bulk_store(uint64_t fence_argument) {
    begin(1, 32);
    small_program.sites[SHARED_LOAD].operation = RT_OP_ASYNC_COPY;
    small_program.sites[SHARED_LOAD].site_flags = RT_SITE_BULK_GROUP | RT_SITE_ASYNC_PROXY;
    make_access(0, 1, SHARED_STORE, TILE);
    lead(0, RT_EVENT_PROXY_FENCE, BARRIER, fence_argument, 0);
    make_access(0, 1, SHARED_LOAD, TILE);
    lead(0, RT_EVENT_COMMIT_BULK, BARRIER, 0, 0);
}

static void a_block_must_outlive_its_bulk_stores(void **directory) {
    for (uint64_t left = 0; left < 2; left++) {
        begin_bulk_store(RT_SPACE_SHARED);
        lead(0, RT_EVENT_AWAIT_BULK, BARRIER, left | rt_pack(1, RT_BULK_READS_ONLY), 0);
        expect_race_if(left, run(directory), CAUSE_EXIT, REMEDY_EXIT_WAIT);
    }
}

static void a_proxy_fence_that_may_not_have_run_is_named(void **directory) {
    begin_bulk_store(RT_SPACE_SHARED | rt_pack(1, RT_FENCE_UNCERTAIN));
    lead(0, RT_EVENT_AWAIT_BULK, BARRIER, 0, 0);
    struct outcome outcome = run(directory);
    assert_int_equal(outcome.rows, 0);
    assert_int_equal(outcome.gaps, GAP_UNCERTAIN_FENCE);
}

static void a_wrong_mask_is_reported_with_its_fault(void **directory) {
    static const char *const causes[] = {NULL, CAUSE_UNNAMED_LANE, CAUSE_ABSENT_LANE,
                                         CAUSE_ABSENT_SOURCE};
    for (uint32_t fault = RT_MASK_LACKS_LANES; fault <= RT_MASK_LACKS_SOURCE; fault++) {
        begin(1, 32);
        small_program.sites[BARRIER].operation = RT_OP_COLLECTIVE;
        event(0, (struct warp_event){RT_EVENT_WRONG_MASK, BARRIER, 2, fault, {1}});
        struct outcome outcome = run(directory);
        assert_int_equal(outcome.gaps, 0);
        assert_string_equal(outcome.kind, "mask");
        assert_string_equal(outcome.cause, causes[fault]);
        assert_int_equal(outcome.severity,
                         fault == RT_MASK_LACKS_SOURCE ? SEVERITY_WARNING : SEVERITY_ERROR);
    }
}

static void only_aligned_barriers_diverge(void **directory) {
    static const uint32_t flags[] = {RT_SITE_ALIGNED, RT_SITE_UNALIGNED, 0};
    static const enum severity severities[] = {SEVERITY_ERROR, SEVERITY_NONE, SEVERITY_INFO};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        begin(1, 64);
        small_program.sites[BARRIER] = small_program.sites[LOAD] =
            (struct program_site){RT_OP_BARRIER, .site_flags = flags[i]};
        event(0, (struct warp_event){RT_EVENT_BARRIER, BARRIER, UINT32_MAX});
        event(1, (struct warp_event){RT_EVENT_BARRIER, LOAD, UINT32_MAX});
        struct outcome outcome = run(directory);
        assert_int_equal(outcome.severity, severities[i]);
        assert_int_equal(outcome.classes, severities[i] ? 1U << CLASS_BARRIER : 0);
    }
}

static struct outcome run_on_blank_memory(void **directory) {
    struct rt_writer *writer = begin_simulation(*directory);
    write_simulated_record(
        writer, (struct rt_record){RT_RECORD_ALLOCATION, .allocation = {CELL, 128, RT_MEMORY_DEVICE,
                                                                        0, RT_ALLOCATION_BLANK}});
    return run_after(directory, writer);
}

static void a_race_hides_only_the_read_whose_write_came_late(void **directory) {
    for (uint64_t reads_beyond = 0; reads_beyond < 2; reads_beyond++) {
        begin(2, 32);
        make_access(0, 1, LOAD, CELL);
        make_access(0, 2, LOAD, CELL + 8 * reads_beyond);
        make_access(SECOND_BLOCK, 1, STORE, CELL);
        assert_int_equal(run_on_blank_memory(directory).classes,
                         1U << CLASS_RACE | reads_beyond << CLASS_UNINIT);
    }
}

static void an_update_of_unwritten_memory_shows_with_or_without_a_lock(void **directory) {
    for (uint32_t choice = 0; choice < 4; choice++) {
        uint32_t locks = choice % 2;
        begin(2, 32);
        small_program.sites[STORE].line = small_program.sites[LOAD].line + choice / 2;
        for (uint32_t warp = 0; warp <= SECOND_BLOCK; warp += SECOND_BLOCK) {
            if (locks)
                read_flag(warp);
            fence(warp, RT_SCOPE_DEVICE, RT_FENCE_FOR_ALL);
            make_access(warp, 1, LOAD, CELL);
            make_access(warp, 1, STORE, CELL);
            fence(warp, RT_SCOPE_DEVICE, RT_FENCE_FOR_ALL);
            if (locks)
                set_flag(warp);
        }
        assert_int_equal(run_on_blank_memory(directory).classes,
                         1U << CLASS_UNINIT | (uint32_t)!locks << CLASS_RACE);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(volatile_data_races_and_a_flag_does_not),
        TEST_IN_DIRECTORY(only_a_counter_spares_volatile_data_its_acquire),
        TEST_IN_DIRECTORY(each_element_of_a_vector_may_be_a_flag),
        TEST_IN_DIRECTORY(stores_of_one_value_are_infos_as_far_as_it_is_uniform),
        TEST_IN_DIRECTORY(a_load_that_may_be_discarded_is_an_info),
        TEST_IN_DIRECTORY(a_non_coherent_load_may_only_precede_the_write),
        TEST_IN_DIRECTORY(a_loop_may_read_ahead_of_its_writes_non_coherently),
        TEST_IN_DIRECTORY(atomics_must_be_of_one_size_but_for_an_emulated_one),
        TEST_IN_DIRECTORY(two_groups_may_share_a_barrier_only_in_turn),
        TEST_IN_DIRECTORY(an_mbarrier_must_be_set_up_before_its_use),
        TEST_IN_DIRECTORY(an_invalidation_need_not_follow_all_arrivals),
        TEST_IN_DIRECTORY(an_init_by_some_lane_races_only_with_uses_by_other_warps),
        TEST_IN_DIRECTORY(a_fence_for_inits_releases_nothing_else),
        TEST_IN_DIRECTORY(block_scope_frees_a_slot_but_brings_no_value),
        TEST_IN_DIRECTORY(a_phase_must_expect_all_bytes_with_or_without_a_count),
        TEST_IN_DIRECTORY(a_bulk_copy_orders_only_its_own_bytes),
        TEST_IN_DIRECTORY(a_block_must_outlive_its_peers_accesses),
        TEST_IN_DIRECTORY(a_block_must_outlive_its_bulk_stores),
        TEST_IN_DIRECTORY(a_proxy_fence_that_may_not_have_run_is_named),
        TEST_IN_DIRECTORY(a_wrong_mask_is_reported_with_its_fault),
        TEST_IN_DIRECTORY(only_aligned_barriers_diverge),
        TEST_IN_DIRECTORY(a_race_hides_only_the_read_whose_write_came_late),
        TEST_IN_DIRECTORY(an_update_of_unwritten_memory_shows_with_or_without_a_lock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
