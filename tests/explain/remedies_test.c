/* Remedies on simulated launches. A barrier is held against the same launch with that barrier. */
#include "analyzer/explain/explanation.h"
#include "support/message.h"
#include "tests/support/small_launch.h"
#include "tests/support/unit.h"

enum {
    UPPER_LINE = 20,
    LOWER_LINE = 40,
    LOOPS = 600,
};

/* Where a loop may have a barrier. */
enum spot {
    ABOVE,
    BETWEEN,
    BELOW,
    SPOTS,
};

struct verdict {
    size_t rows;
    struct explanation explanation; /* Of the row with a reader and a writer. */
    bool is_writer_first;
    struct digest all; /* Of the explanations of all such rows. */
};

static struct digest digest_of_explanation(const struct explanation *explanation) {
    struct digest digest = digest_of(explanation, offsetof(struct explanation, timeline));
    for (const struct timeline_event *event = explanation->timeline;
         event < explanation->timeline + explanation->timeline_count; event++)
        digest =
            digest_chained(digest, (uint64_t)event->frame << 16 | event->kind << 8U | event->side);
    return digest;
}

static struct verdict analyze_again(void **directory) {
    struct results *results = simulate_and_analyze(*directory, &small_program, 1, 0, 1);
    struct verdict verdict = {0};
    FOR_EACH (finding, results->processes[0].kernels[0].list) {
        const struct witness *witness = best_witness(finding);
        if (finding->key.class_id != CLASS_RACE ||
            finding->key.parties[0].writes == finding->key.parties[1].writes)
            continue;
        verdict.rows++;
        verdict.all = digest_sum(verdict.all, digest_of_explanation(witness->explanation));
        verdict.explanation = *witness->explanation;
        verdict.is_writer_first = witness->sides[witness->explanation->first].party.writes;
    }
    end_simulation(results);
    return verdict;
}

static struct verdict analyze(void **directory) {
    exit_all_warps();
    return analyze_again(directory);
}

/* Each round has a write and a read, of slots that move on with the thread and the round. */
struct loop {
    uint32_t warps, rounds;
    bool is_write_upper;
    uint32_t write_step, read_step, read_shift;
    bool has_barrier[SPOTS];
};

static void access_slots(uint32_t warp, enum site_name site, uint32_t first) {
    access_row(warp, site, UINT64_C(4) * (first + warp * RT_WARP_LANES), 4);
}

static void add_barrier(const struct loop *loop, uint32_t warp, enum spot spot) {
    uint32_t site = PROGRAM_SITES - PROGRAM_BARRIER_SITES + spot;
    small_program.sites[site] = (struct program_site){RT_OP_BARRIER, .line = 10 + 20 * spot};
    if (loop->has_barrier[spot])
        event(warp, (struct warp_event){loop->warps > 1 ? RT_EVENT_BARRIER : RT_EVENT_SYNCWARP,
                                        site, UINT32_MAX, .operands = {UINT32_MAX}});
}

static struct verdict run_loop(void **directory, const struct loop *loop) {
    begin(1, loop->warps * RT_WARP_LANES);
    small_program.sites[SHARED_STORE].line = loop->is_write_upper ? UPPER_LINE : LOWER_LINE;
    small_program.sites[SHARED_LOAD].line = loop->is_write_upper ? LOWER_LINE : UPPER_LINE;
    for (uint32_t warp = 0; warp < loop->warps; warp++) {
        for (uint32_t round = 0; round < loop->rounds; round++) {
            for (enum spot spot = ABOVE; spot < BELOW; spot++) {
                add_barrier(loop, warp, spot);
                if (loop->is_write_upper == (spot == ABOVE))
                    access_slots(warp, SHARED_STORE, round * loop->write_step);
                else
                    access_slots(warp, SHARED_LOAD, round * loop->read_step + loop->read_shift);
            }
            add_barrier(loop, warp, BELOW);
        }
    }
    return analyze(directory);
}

static struct loop random_loop(void) {
    struct loop loop = {1 + random_below(3), 1 + random_below(4), one_in(2)};
    uint32_t unit = loop.warps > 1 ? RT_WARP_LANES : 1;
    loop.write_step = loop.warps * RT_WARP_LANES * random_below(2);
    loop.read_step = loop.warps * RT_WARP_LANES * random_below(2);
    loop.read_shift = unit * (1 + random_below(2)) + loop.warps * RT_WARP_LANES * random_below(2);
    for (enum spot spot = ABOVE; spot < SPOTS; spot++)
        loop.has_barrier[spot] = one_in(3);
    return loop;
}

static bool is_folded(const struct loop *loop) {
    return loop->rounds > 1 && !loop->has_barrier[ABOVE] && !loop->has_barrier[BETWEEN] &&
           !loop->has_barrier[BELOW];
}

/* Then the trace has one access for all rounds, and nothing shows that there is a loop. */
static bool hides_rounds(const struct loop *loop) {
    return is_folded(loop) && !(loop->write_step && loop->read_step);
}

static void a_proposed_barrier_fixes_the_loop(void **directory) {
    size_t racy = 0;
    size_t wrapping = 0;
    for (uint64_t seed = 1; seed <= LOOPS; seed++) {
        seed_random(seed);
        struct loop loop = random_loop();
        struct verdict verdict = run_loop(directory, &loop);
        if (!verdict.rows || hides_rounds(&loop))
            continue;
        uint32_t qualifiers = verdict.explanation.qualifiers;
        bool wraps = verdict.is_writer_first != loop.is_write_upper;
        assert_int_equal(verdict.explanation.remedy,
                         loop.warps > 1 ? REMEDY_SYNCTHREADS : REMEDY_SYNCWARP);
        assert_int_equal(verdict.explanation.outcome, OUTCOME_REMOVED);
        assert_true(wraps || !loop.has_barrier[BETWEEN]);
        assert_int_equal(!!(qualifiers & IS_IN_NEXT_ROUND), wraps);
        bool needs_two = (qualifiers & NEEDS_BOTH_WAYS) && !is_folded(&loop);
        for (enum spot spot = BETWEEN; needs_two && spot <= BELOW; spot++) {
            struct loop half_fixed = loop;
            half_fixed.has_barrier[spot] = true;
            assert_int_equal(run_loop(directory, &half_fixed).rows, 1);
        }
        loop.has_barrier[wraps ? BELOW : BETWEEN] = true;
        if (qualifiers & (NEEDS_BOTH_WAYS | MAY_NEED_BOTH_WAYS))
            loop.has_barrier[BELOW] = true;
        if (run_loop(directory, &loop).rows)
            fail_msg("seed %d still races", (int)seed);
        racy++;
        wrapping += wraps;
    }
    assert_true(racy > LOOPS / 10 && wrapping > LOOPS / 100);
}

/* if (t < half) part[t] += part[t + half]; */
static void a_tree_sum_needs_one_barrier_at_the_end_of_its_loop(void **directory) {
    begin(1, 4 * RT_WARP_LANES);
    small_program.sites[SHARED_LOAD].line = small_program.sites[SHARED_STORE].line;
    for (uint32_t warp = 0; warp < 4; warp++) {
        for (uint32_t half = 4; half > warp; half /= 2) {
            access_slots(warp, SHARED_LOAD, half * RT_WARP_LANES);
            access_slots(warp, SHARED_STORE, 0);
        }
    }
    struct verdict verdict = analyze(directory);
    assert_int_equal(verdict.explanation.remedy, REMEDY_SYNCTHREADS);
    assert_int_equal(verdict.explanation.outcome, OUTCOME_REMOVED);
    assert_int_equal(verdict.explanation.qualifiers, IS_IN_NEXT_ROUND);
    assert_true(verdict.is_writer_first);
}

static void order_event(uint32_t warp, enum rt_event_kind kind, uint64_t ticket) {
    event(warp, (struct warp_event){kind, 0, 1, RT_SCOPE_DEVICE, {ticket}});
}

/* Block 0 releases a cell, and thread 0 of block 1 acquires it. */
static struct verdict read_behind_flag(void **directory, uint32_t reading_warp, uint32_t line) {
    begin(2, 64);
    small_program.sites[LOAD].line = line;
    make_access(0, 1, STORE, CELL);
    order_event(0, RT_EVENT_PUBLISH, 1);
    make_access(0, 1, FLAG_STORE, CELL + 64);
    make_access(PROGRAM_WARPS + reading_warp, 1, LOAD, CELL);
    make_access(PROGRAM_WARPS, 1, FLAG_LOAD, CELL + 64);
    order_event(PROGRAM_WARPS, RT_EVENT_OBSERVE, 2);
    return analyze(directory);
}

static void a_barrier_shares_only_an_earlier_poll_of_another_thread(void **directory) {
    assert_int_equal(read_behind_flag(directory, 1, 9).explanation.remedy,
                     REMEDY_BARRIER_AFTER_POLL);
    assert_int_equal(read_behind_flag(directory, 1, 1).explanation.remedy, REMEDY_NO_BARRIER);
    assert_int_equal(read_behind_flag(directory, 0, 9).explanation.remedy, REMEDY_NO_BARRIER);
}

static void a_copy_for_another_warp_needs_a_wait_and_a_barrier(void **directory) {
    begin(1, 64);
    small_program.sites[SHARED_STORE] =
        (struct program_site){RT_OP_ASYNC_COPY, .line = 1, 0xf, RT_ACCESS_WRITE | RT_ACCESS_SHARED};
    make_access(0, 1, SHARED_STORE, 0);
    make_access(1, 1, SHARED_LOAD, 0);
    struct explanation explanation = analyze(directory).explanation;
    assert_int_equal(explanation.remedy, REMEDY_WAIT);
    assert_int_equal(explanation.outcome, OUTCOME_REMOVED);
    assert_int_equal(explanation.qualifiers, NEEDS_BARRIER_TOO);
}

static void a_long_block_is_tried_near_its_witness(void **directory) {
    struct loop loop = {2, 3000, true, .read_shift = RT_WARP_LANES,
                        .has_barrier = {[BETWEEN] = true}};
    struct explanation explanation = run_loop(directory, &loop).explanation;
    assert_int_equal(explanation.outcome, OUTCOME_REMOVED);
    assert_int_equal(explanation.qualifiers, IS_IN_NEXT_ROUND | IS_TRIED_IN_PART);
}

/* Only the first block waits at barrier 1. The second completes it by an exit and an arrival. */
static void a_barrier_without_a_wait_has_no_line_of_another_block(void **directory) {
    begin(2, 64);
    for (uint32_t warp = 0; warp < 2; warp++) {
        make_access(warp, 1, STORE, CELL);
        event(warp, (struct warp_event){RT_EVENT_BARRIER, PROGRAM_SITES - 1, UINT32_MAX, 1});
    }
    make_access(PROGRAM_WARPS, 1, SHARED_LOAD, 0);
    make_access(PROGRAM_WARPS + 1, 1, SHARED_STORE, 0);
    event(PROGRAM_WARPS + 1,
          (struct warp_event){RT_EVENT_ARRIVE, PROGRAM_SITES - 1, UINT32_MAX, 1});
    struct explanation explanation = analyze(directory).explanation;
    size_t barriers = 0;
    for (size_t i = 0; i < explanation.timeline_count; i++) {
        if (explanation.timeline[i].kind == TIMELINE_NAMED_BARRIER) {
            assert_int_equal(explanation.timeline[i].frame, 0);
            barriers++;
        }
    }
    assert_int_equal(barriers, 1);
}

/* Rare accesses to a few cells, among many barriers at three places. */
static void add_long_block(uint32_t first_warp) {
    static const enum site_name sites[] = {LOAD,         OTHER_LOAD, STORE,     SHARED_LOAD,
                                           SHARED_STORE, FLAG_LOAD,  FLAG_STORE};
    for (uint32_t round = 0, spot = 0; round < 150; round++) {
        for (uint32_t count = one_in(25) ? 1 + random_below(4) : 0; count; count--) {
            enum site_name site = sites[random_below(COUNT_OF(sites))];
            bool is_shared = site == SHARED_LOAD || site == SHARED_STORE;
            make_access(first_warp + random_below(2), 1, site,
                        is_shared ? 0 : CELL + UINT64_C(4) * one_in(4));
        }
        if (one_in(8))
            event(first_warp, (struct warp_event){RT_EVENT_SYNCWARP, BARRIER, UINT32_MAX,
                                                  .operands = {UINT32_MAX}});
        spot = one_in(2) ? random_below(SPOTS) : spot;
        for (uint32_t warp = first_warp; warp < first_warp + 2; warp++)
            add_barrier(&(struct loop){2, .has_barrier = {true, true, true}}, warp, spot);
    }
}

static void an_abridged_trace_gives_the_same_explanations(void **directory) {
    size_t rows = 0;
    for (uint64_t seed = 0; seed < seeds_or(100); seed++) {
        seed_random(seed);
        begin(2, 2 * RT_WARP_LANES);
        add_long_block(0);
        add_long_block(PROGRAM_WARPS);
        struct verdict abridged = analyze(directory);
        setenv("RACETAPE_TEST_NO_REUSE", "1", 1);
        struct verdict whole = analyze_again(directory);
        unsetenv("RACETAPE_TEST_NO_REUSE");
        if (!digests_are_equal(abridged.all, whole.all))
            fail_msg("the explanations differ with seed %d", (int)seed);
        rows += whole.rows;
    }
    assert_true(rows > seeds_or(100));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(a_proposed_barrier_fixes_the_loop),
        TEST_IN_DIRECTORY(a_tree_sum_needs_one_barrier_at_the_end_of_its_loop),
        TEST_IN_DIRECTORY(a_barrier_shares_only_an_earlier_poll_of_another_thread),
        TEST_IN_DIRECTORY(a_copy_for_another_warp_needs_a_wait_and_a_barrier),
        TEST_IN_DIRECTORY(a_long_block_is_tried_near_its_witness),
        TEST_IN_DIRECTORY(an_abridged_trace_gives_the_same_explanations),
        TEST_IN_DIRECTORY(a_barrier_without_a_wait_has_no_line_of_another_block),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    RELEASE(small_program.steps);
    return failures;
}
