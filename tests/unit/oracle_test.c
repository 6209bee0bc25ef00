/* The analyzer against the oracle, on simulated traces of random programs. */
#include "tests/support/oracle.h"
#include "tests/support/simulated_trace.h"
#include "tests/support/unit.h"

enum {
    LAUNCHES = 40,
};

struct totals {
    size_t rows, clean_launches, unwritten, out_of_bounds, missing_acquires, missing_proxy_fences;
    size_t volatile_data, mixed_sizes, non_coherent, mbarrier_setups, exits;
};

struct comparison {
    void (*generate)(struct program *program);
    void (*compare)(const struct program *program, const struct results *results,
                    const struct launch *launch, struct totals *totals);
    uint64_t seeds;
    uint32_t loss_odds;
};

static uint64_t seed_count(void) {
    return seeds_or(30);
}

static uint32_t party_of(const struct locations *locations, struct party party) {
    uint32_t frame = locations->list.items[party.location].frame;
    return 2 * (uint32_t)locations->frames.items[frame].line + party.writes;
}

static const struct oracle_row *row_of(const struct verdict *verdict,
                                       const struct locations *locations,
                                       const struct finding_key *key) {
    uint32_t a = party_of(locations, key->parties[0]);
    uint32_t b = party_of(locations, key->parties[1]);
    return &verdict->rows[key->space][a < b ? a : b][a < b ? b : a];
}

static uint64_t occurrences_of(const struct oracle_row *row) {
    return (uint64_t)__builtin_popcount(row->blocks) + (row->severities[REACH_GRID] != 0);
}

static size_t count_rows(const struct verdict *verdict) {
    size_t count = 0;
    for (size_t space = 0; space < ORACLE_SPACES; space++)
        for (size_t a = 0; a < ORACLE_PARTIES; a++)
            for (size_t b = a; b < ORACLE_PARTIES; b++)
                count += occurrences_of(&verdict->rows[space][a][b]) > 0;
    return count;
}

/* A simulated frame's offset is its site. */
static bool is_asynchronous(const struct program *program, const struct locations *locations,
                            const struct side *side) {
    const struct program_site *site = &program->sites[locations->frames.items[side->frame].offset];
    return site->operation == RT_OP_ASYNC_COPY ||
           (site->site_flags & (RT_SITE_MATRIX | RT_SITE_TRANSFER));
}

static void check_witness(const struct program *program, const struct results *results,
                          const struct finding *finding, enum reach reach) {
    const struct locations *locations = &results->locations;
    const struct witness *witness = &finding->witnesses[reach];
    const struct side *sides = witness->sides;
    for (size_t i = 0; i < 2; i++)
        assert_true(oracle_confirms(program, finding->key.space, witness->address,
                                    party_of(locations, sides[i].party), &sides[i]));
    assert_int_equal(sides[0].block != sides[1].block, reach == REACH_GRID);
    if (reach != REACH_GRID) {
        assert_true(sides[0].thread != sides[1].thread || has_cause(witness, CAUSE_NON_COHERENT) ||
                    ((witness->severity == SEVERITY_ERROR || has_cause(witness, CAUSE_ONE_VALUE) ||
                      has_cause(witness, CAUSE_DISCARDED) ||
                      result_of(results, witness->launch)->has_flags) &&
                     (is_asynchronous(program, locations, &sides[0]) ||
                      is_asynchronous(program, locations, &sides[1]))));
        assert_int_equal(sides[0].thread / 32 == sides[1].thread / 32, reach == REACH_WARP);
    }
}

/* Returns how many findings have one side. */
static size_t compare_single_sides(const struct verdict *verdict, const struct results *results,
                                   const struct launch *launch, struct totals *totals) {
    const struct locations *locations = &results->locations;
    uint32_t by_class[CLASS_COUNT] = {0};
    FOR_EACH (finding, findings_of(results, launch)->list) {
        const struct finding_key *key = &finding->key;
        if (key->space == RT_SPACE_SHARED)
            by_class[key->class_id] |= 1U << party_of(locations, key->parties[0]);
    }
    assert_int_equal(by_class[CLASS_UNINIT] & ~verdict->not_written_before, 0);
    assert_int_equal(by_class[CLASS_BOUNDS] & ~verdict->out_of_bounds, 0);
    if (!result_of(results, launch)->gaps && launch->layout->cluster_blocks == 1) {
        assert_int_equal(verdict->never_written & ~by_class[CLASS_UNINIT], 0);
        assert_int_equal(by_class[CLASS_BOUNDS], verdict->out_of_bounds);
    }
    size_t unwritten = (size_t)__builtin_popcount(by_class[CLASS_UNINIT]);
    size_t out_of_bounds = (size_t)__builtin_popcount(by_class[CLASS_BOUNDS]);
    totals->unwritten += unwritten;
    totals->out_of_bounds += out_of_bounds;
    return unwritten + out_of_bounds;
}

static void compare_launch(const struct program *program, const struct results *results,
                           const struct launch *launch, struct totals *totals) {
    static struct verdict verdict;
    oracle_judge(program, false, &verdict);
    bool whole = !(result_of(results, launch)->gaps & GAP_INCOMPLETE);
    assert_int_equal(result_of(results, launch)->gaps & ~(uint32_t)GAP_INCOMPLETE, 0);
    FOR_EACH (finding, findings_of(results, launch)->list) {
        if (finding->key.class_id >= CLASS_UNINIT)
            continue;
        const struct oracle_row *row = row_of(&verdict, &results->locations, &finding->key);
        assert_in_range(finding->occurrences, whole ? occurrences_of(row) : 1, occurrences_of(row));
        for (enum reach reach = 0; finding->key.class_id == CLASS_RACE && reach < REACH_COUNT;
             reach++) {
            assert_in_range(finding->witnesses[reach].severity, whole ? row->severities[reach] : 0,
                            row->severities[reach]);
            if (finding->witnesses[reach].severity != SEVERITY_NONE)
                check_witness(program, results, finding, reach);
        }
    }
    size_t single = compare_single_sides(&verdict, results, launch, totals);
    if (whole)
        assert_int_equal(findings_of(results, launch)->list.count - single, count_rows(&verdict));
    totals->rows += findings_of(results, launch)->list.count;
    totals->clean_launches += count_rows(&verdict) == 0;
}

static enum severity worst_of(const struct oracle_row *row) {
    enum severity worst = SEVERITY_NONE;
    for (size_t reach = 0; reach < REACH_COUNT; reach++)
        worst = row->severities[reach] > worst ? row->severities[reach] : worst;
    return worst;
}

/* A later access stands for those of its kind before it, so a race may show between lanes although
 * it is also between warps. For a volatile pair, it is the other way round. */
static void compare_row(const struct oracle_row *strict, const struct oracle_row *lenient,
                        enum severity found, bool is_volatile, struct totals *totals) {
    enum severity wanted = worst_of(lenient) == SEVERITY_ERROR    ? SEVERITY_ERROR
                           : worst_of(strict) >= SEVERITY_WARNING ? SEVERITY_WARNING
                                                                  : SEVERITY_NONE;
    enum severity least = wanted;
    if (strict->severities[REACH_WARP] >= SEVERITY_WARNING)
        least = is_volatile && strict->severities[REACH_BLOCK] + strict->severities[REACH_GRID]
                    ? SEVERITY_NONE
                    : SEVERITY_WARNING;
    least = strict->may_hide_behind_transfer ? SEVERITY_NONE : least;
    assert_in_range(found >= SEVERITY_WARNING ? found : SEVERITY_NONE, least,
                    strict->may_show_past_transfer ? SEVERITY_ERROR : wanted);
    totals->missing_acquires += worst_of(strict) == SEVERITY_ERROR && wanted == SEVERITY_WARNING;
    totals->rows += wanted != SEVERITY_NONE;
}

static bool may_be_volatile(const struct program *program, size_t a, size_t b) {
    bool is_volatile[2] = {false, false};
    for (const struct program_site *site = program->sites; site < program->sites + PROGRAM_SITES;
         site++) {
        bool is_meant[] = {site->line == a / 2, site->line == b / 2};
        if ((is_meant[0] || is_meant[1]) && (site->site_flags & RT_SITE_POLLED))
            return true;
        for (size_t i = 0; i < 2; i++)
            is_volatile[i] |=
                is_meant[i] && site->scope == RT_SCOPE_SYSTEM && site->operation != RT_OP_ATOMIC;
    }
    return is_volatile[0] && is_volatile[1];
}

static void count_causes(const struct witness *witness, struct totals *totals) {
    totals->missing_proxy_fences += has_cause(witness, CAUSE_PROXY_FENCE);
    totals->volatile_data += has_cause(witness, CAUSE_VOLATILE);
    totals->mixed_sizes += has_cause(witness, CAUSE_MIXED_SIZES);
    totals->non_coherent += has_cause(witness, CAUSE_NON_COHERENT);
    totals->mbarrier_setups += has_cause(witness, CAUSE_MBARRIER_SETUP);
    totals->exits += has_cause(witness, CAUSE_EXIT);
}

/* A race with an exit is reported only for a line that has no other. */
static void compare_exits(const struct verdict *verdict, const struct results *results,
                          const struct launch *launch) {
    uint32_t found = 0;
    uint32_t racing = 0;
    FOR_EACH (finding, findings_of(results, launch)->list) {
        const struct finding_key *key = &finding->key;
        if (has_cause(best_witness(finding), CAUSE_EXIT))
            found |= 1U << party_of(&results->locations, key->parties[0]);
        else if (key->class_id == CLASS_RACE && key->space == RT_SPACE_SHARED &&
                 best_witness(finding)->severity > SEVERITY_INFO)
            for (size_t i = 0; i < 2; i++)
                racing |= 3U << (party_of(&results->locations, key->parties[i]) & ~1U);
    }
    assert_int_equal(found & (racing | ~verdict->outlast_exit), 0);
    if (!result_of(results, launch)->gaps)
        assert_int_equal(verdict->outlast_with_value & ~(found | racing), 0);
}

/* Infos may be found without regard to flags, and are not compared. */
static void compare_ordered_launch(const struct program *program, const struct results *results,
                                   const struct launch *launch, struct totals *totals) {
    static struct verdict strict;
    static struct verdict lenient;
    oracle_judge(program, false, &strict);
    oracle_judge(program, true, &lenient);
    enum severity found[ORACLE_SPACES][ORACLE_PARTIES][ORACLE_PARTIES] = {0};
    FOR_EACH (finding, findings_of(results, launch)->list) {
        count_causes(best_witness(finding), totals);
        if (finding->key.class_id != CLASS_RACE || has_cause(best_witness(finding), CAUSE_EXIT))
            continue;
        const struct oracle_row *row = row_of(&strict, &results->locations, &finding->key);
        size_t at = (size_t)(row - strict.rows[finding->key.space][0]);
        found[finding->key.space][at / ORACLE_PARTIES][at % ORACLE_PARTIES] =
            best_witness(finding)->severity;
        for (enum reach reach = 0; reach < REACH_COUNT; reach++) {
            if (finding->witnesses[reach].severity < SEVERITY_WARNING)
                continue;
            assert_true(finding->witnesses[reach].severity <= row->severities[reach] ||
                        row->may_show_past_transfer);
            assert_true(!has_cause(&finding->witnesses[reach], CAUSE_PROXY_FENCE) ||
                        row->lacks_proxy_fence);
            assert_true(!has_cause(&finding->witnesses[reach], CAUSE_NON_COHERENT) ||
                        row->is_non_coherent);
            check_witness(program, results, finding, reach);
        }
    }
    compare_single_sides(&strict, results, launch, totals);
    compare_exits(&strict, results, launch);
    if (result_of(results, launch)->gaps & GAP_INCOMPLETE)
        return;
    assert_int_equal(result_of(results, launch)->gaps, 0);
    size_t rows = totals->rows;
    for (size_t space = RT_SPACE_SHARED; space < ORACLE_SPACES; space++)
        for (size_t a = 0; a < ORACLE_PARTIES; a++)
            for (size_t b = a; b < ORACLE_PARTIES; b++)
                compare_row(&strict.rows[space][a][b], &lenient.rows[space][a][b],
                            found[space][a][b], may_be_volatile(program, a, b), totals);
    totals->clean_launches += rows == totals->rows;
}

static struct totals compare_many(const char *directory, struct comparison comparison) {
    static struct program programs[LAUNCHES];
    struct totals totals = {0};
    for (uint64_t seed = 1; seed <= comparison.seeds; seed++) {
        seed_random(seed);
        for (size_t i = 0; i < LAUNCHES; i++)
            comparison.generate(&programs[i]);
        struct results *results = simulate_and_analyze(directory, programs, LAUNCHES,
                                                       comparison.loss_odds, seed % 2 ? 1 : 8);
        assert_int_equal(results->problems.texts.count, comparison.loss_odds ? 1 : 0);
        const struct process *process = results->recording->processes.items[0];
        assert_int_equal(process->launches.count, LAUNCHES);
        for (size_t i = 0; i < LAUNCHES; i++)
            comparison.compare(&programs[i], results, &process->launches.items[i], &totals);
        end_simulation(results);
    }
    print_message(
        "%zu rows, %zu for a missing acquire, %zu for a proxy fence; %zu clean launches\n",
        totals.rows, totals.missing_acquires, totals.missing_proxy_fences, totals.clean_launches);
    assert_true(comparison.loss_odds || totals.unwritten > 0);
    assert_true(totals.rows > comparison.seeds * LAUNCHES / (comparison.loss_odds ? 4 : 1) &&
                totals.clean_launches > comparison.seeds);
    return totals;
}

static void finds_what_the_oracle_finds(void **directory) {
    struct comparison comparison = {generate_program, compare_launch, seed_count()};
    assert_true(compare_many(*directory, comparison).out_of_bounds > 0);
}

static void reuses_blocks_only_where_the_oracle_agrees(void **directory) {
    compare_many(*directory,
                 (struct comparison){generate_equivalent_blocks, compare_launch, seed_count()});
}

static void lost_packets_invent_nothing(void **directory) {
    struct comparison comparison = {generate_program, compare_launch, seed_count() / 3, 6};
    assert_true(compare_many(*directory, comparison).out_of_bounds > 0);
}

static void follows_all_synchronisation_as_the_oracle_does(void **directory) {
    struct comparison comparison = {generate_ordered_program, compare_ordered_launch,
                                    4 * seed_count()};
    struct totals totals = compare_many(*directory, comparison);
    assert_true(totals.missing_acquires > 0 && totals.missing_proxy_fences > 0);
    assert_true(totals.volatile_data > 0 && totals.mixed_sizes > 0 && totals.non_coherent > 0);
    assert_true(totals.mbarrier_setups > 0 && totals.exits > 0);
}

static void lost_releases_invent_nothing(void **directory) {
    compare_many(*directory, (struct comparison){generate_ordered_program, compare_ordered_launch,
                                                 seed_count(), 8});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(finds_what_the_oracle_finds),
        TEST_IN_DIRECTORY(reuses_blocks_only_where_the_oracle_agrees),
        TEST_IN_DIRECTORY(lost_packets_invent_nothing),
        TEST_IN_DIRECTORY(follows_all_synchronisation_as_the_oracle_does),
        TEST_IN_DIRECTORY(lost_releases_invent_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
