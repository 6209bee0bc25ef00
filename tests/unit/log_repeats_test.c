/* Inline launches, warps and shared-only segments that repeat are decoded once, and those that
 * nearly do are not. */
#include "analyzer/summary/equal_packets.h"
#include "analyzer/summary/summary.h"
#include "racetape/logs.h"
#include "tests/support/small_launch.h"
#include "tests/support/unit.h"

#define WORD UINT64_C(4)
#define ROW (RT_WARP_LANES * WORD)

enum {
    BLOCKS = 8,
    WARPS = 2,
    REFERENCE_BLOCKS = 2,
    ODD_BLOCK = 5,
    ALL_BLOCKS = (1 << BLOCKS) - 1,
    SHARED_LOADS = 6,
    EVENTS_PER_WARP = 2 * (SHARED_LOADS + 4) + 2,
};

enum stretch_number {
    ACCESSES = 1,
    MEETING
};
enum cell {
    GLOBAL_STORE = 2,
    GLOBAL_LOAD,
    OWN_STORE,
    OWN_LOAD,
    LAST_LOAD,
    CELL_COUNT
};

/* Each makes a clean launch racy. All but the last are in the first warp of the odd block. */
enum flaw {
    NO_FLAW,
    OTHER_STORE,
    OTHER_GLOBAL_LOAD,
    OTHER_END_OF_SEGMENT,
    OTHER_PATH,
    EARLY_BARRIER,
    OTHER_REFERENCE,
    FLAW_COUNT,
};

struct plan {
    enum flaw flaw;
    uint32_t silent_blocks; /* As a mask. */
    bool has_references;
    bool splits_logs; /* Into a packet for each entry. */
    bool runs_backwards;
    bool loses_packet;
};

static struct simulation {
    struct rt_writer *writer;
    uint32_t launch, sequence;
    uint64_t words[RT_LOG_HEADER_WORDS + 4 * CELL_COUNT];
    size_t count;
} simulation;

static void add_step(struct rt_step step) {
    step.kernel = 1;
    write_simulated_record(simulation.writer, (struct rt_record){RT_RECORD_STEP, .step = step});
}

static void add_access(enum site_name site, enum cell cell) {
    add_step((struct rt_step){.stretch = ACCESSES,
                              .site = site,
                              .kind = RT_EVENT_ACCESS,
                              .flags = small_program.sites[site].flags,
                              .bytes = 0xf,
                              .address_cell = cell});
}

static void start(void **directory) {
    simulation = (struct simulation){begin_simulation(*directory)};
    begin(BLOCKS, WARPS * RT_WARP_LANES);
    small_program.sites[SWAP].operation = RT_OP_ATOMIC; /* Or each warp would be decoded whole. */
    write_simulated_kernel(simulation.writer, &small_program, (struct rt_launch){1});
    add_access(STORE, GLOBAL_STORE);
    add_access(LOAD, GLOBAL_LOAD);
    add_access(SHARED_STORE, OWN_STORE);
    for (unsigned i = 0; i < SHARED_LOADS; i++)
        add_access(SHARED_LOAD, OWN_LOAD);
    add_step((struct rt_step){.stretch = ACCESSES,
                              .site = SHARED_STORE,
                              .kind = RT_EVENT_ACCESS,
                              .flags = RT_ACCESS_WRITE | RT_ACCESS_SHARED,
                              .condition_bit = 1,
                              .bytes = 0xf,
                              .address_cell = OWN_LOAD,
                              .offset = ROW});
    add_access(SHARED_LOAD, LAST_LOAD);
    add_step((struct rt_step){.stretch = MEETING, .site = BARRIER, .kind = RT_EVENT_BARRIER});
}

static void add_word(uint64_t word) {
    simulation.words[RT_LOG_HEADER_WORDS + simulation.count++] = word;
}

static void add_header(enum stretch_number stretch, uint64_t cells, uint64_t path) {
    add_word(UINT32_MAX | rt_pack(stretch, RT_ENTRY_STRETCH) | rt_pack(cells, RT_ENTRY_LENGTH));
    add_word(path);
}

static void add_row(uint64_t base) {
    add_word(base | rt_pack(WORD, RT_SHORT_ROW_STRIDE) |
             rt_pack(RT_ROW_SHORT_STRIDED, RT_ROW_FORM));
}

static void add_accesses(uint64_t block, uint64_t warp, uint64_t shared_row, enum flaw flaw) {
    uint64_t own = CELL + ((flaw == OTHER_REFERENCE ? 0 : block) * WARPS + warp) * ROW;
    uint64_t of_neighbour = own - WARPS * ROW;
    add_header(ACCESSES, CELL_COUNT, flaw == OTHER_PATH);
    add_row(flaw == OTHER_STORE ? of_neighbour : own);
    add_row(flaw == OTHER_GLOBAL_LOAD ? of_neighbour : CELL - ROW);
    add_row(shared_row * ROW);
    add_row(shared_row * ROW);
    add_row((shared_row ^ (flaw == OTHER_END_OF_SEGMENT)) * ROW);
}

static void send(enum rt_packet_kind kind, uint32_t block, uint32_t warp, bool last,
                 uint64_t third) {
    uint64_t *words = simulation.words;
    size_t count = RT_LOG_HEADER_WORDS + simulation.count;
    words[0] = simulation.launch | rt_pack(count, RT_PACKET_WORDS) | rt_pack(last, RT_PACKET_LAST) |
               rt_pack(kind, RT_PACKET_KIND);
    words[1] =
        block | rt_pack(warp, RT_PACKET_WARP) | rt_pack(simulation.sequence++, RT_PACKET_SEQUENCE);
    words[2] = third;
    assert_int_equal(rt_write_packets(simulation.writer, words, count), RT_OK);
    simulation.count = 0;
}

/* The warps swap their rows of shared memory at the barrier. */
static void send_warp(struct plan plan, uint32_t block, uint32_t warp) {
    bool is_odd = block == ODD_BLOCK && warp == 0;
    enum flaw flaw = is_odd || plan.flaw == OTHER_REFERENCE ? plan.flaw : NO_FLAW;
    if (!(is_odd && flaw != NO_FLAW && flaw != OTHER_REFERENCE) &&
        (plan.silent_blocks >> block & 1))
        return;
    for (uint32_t entry = 0; entry < 3; entry++) {
        if (entry == (flaw == EARLY_BARRIER ? 0 : 1))
            add_header(MEETING, 2, 0);
        else
            add_accesses(block, warp, warp ^ (entry == 2), flaw);
        if (plan.splits_logs && entry < 2)
            send(RT_PACKET_LOG, block, warp, false, UINT32_MAX);
    }
    simulation.sequence += is_odd && plan.loses_packet;
    send(plan.has_references && block < REFERENCE_BLOCKS ? RT_PACKET_LESSON : RT_PACKET_LOG, block,
         warp, true, UINT32_MAX);
}

static void begin_launch(void) {
    struct rt_launch record = {++simulation.launch, 1, .grid = {BLOCKS, 1, 1},
                               .block = {small_program.threads, 1, 1}};
    if (record.id > 1)
        write_simulated_record(simulation.writer,
                               (struct rt_record){RT_RECORD_LAUNCH, .launch = record});
    simulation.sequence = 0;
}

static void launch(struct plan plan) {
    begin_launch();
    for (uint32_t i = 0; i < BLOCKS * WARPS; i++)
        send_warp(plan, plan.runs_backwards ? BLOCKS - 1 - i / WARPS : i / WARPS, i % WARPS);
    if (plan.has_references)
        send(RT_PACKET_REST, 0, 0, false,
             (uint64_t)(BLOCKS * WARPS - simulation.sequence) * RT_WARP_LANES);
    assert_int_equal(rt_writer_flush(simulation.writer), RT_OK);
}

/* Launches are bits of masks, from the lowest on. */
struct expectation {
    uint32_t repeats, incomplete;
    uint32_t racy_launch, racy_launches; /* The ordinal of the first, and their number. */
};

static void expect(void **directory, struct expectation expected) {
    struct results *results = analyze_simulation(*directory, simulation.writer, 2);
    const struct process *process = results->recording->processes.items[0];
    FOR_EACH (each, process->launches) {
        uint32_t bit = 1U << (each->ordinal - 1);
        assert_int_equal(result_of(results, each)->reuses_summary ? bit : 0,
                         expected.repeats & bit);
        assert_int_equal(result_of(results, each)->gaps,
                         expected.incomplete & bit ? GAP_INCOMPLETE : 0);
        if (!result_of(results, each)->gaps && !expected.racy_launch)
            assert_int_equal(result_of(results, each)->warp_events,
                             BLOCKS * WARPS * EVENTS_PER_WARP + 1);
    }
    const struct findings *findings = &results->processes[0].kernels[0];
    assert_int_equal(findings->list.count != 0, expected.racy_launch != 0);
    FOR_EACH (finding, findings->list) {
        assert_int_equal(finding->key.class_id, CLASS_RACE);
        assert_int_equal(best_witness(finding)->launch->ordinal, expected.racy_launch);
        assert_int_equal(finding->occurrences, expected.racy_launches);
    }
    end_simulation(results);
}

static const struct plan kinds[] = {
    {.has_references = true, .silent_blocks = ALL_BLOCKS >> REFERENCE_BLOCKS << REFERENCE_BLOCKS},
    {.has_references = false},
    {.splits_logs = true},
};

static void it_does_not_matter_which_warps_spoke(void **directory) {
    start(directory);
    for (uint32_t i = 0; i < 8; i++)
        launch((struct plan){.has_references = true,
                             .silent_blocks = 0xfc << i & ALL_BLOCKS,
                             .runs_backwards = i % 2});
    expect(directory, (struct expectation){.repeats = 0xfe});
}

static void a_repeat_that_differs_in_one_thing_gets_its_own_verdict(void **directory) {
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++) {
        for (enum flaw flaw = OTHER_STORE; flaw < FLAW_COUNT; flaw++) {
            start(directory);
            for (unsigned id = 1; id <= 5; id++) {
                struct plan plan = kinds[kind];
                plan.flaw = id == 3 || id == 5 ? flaw : NO_FLAW;
                plan.runs_backwards = id > 3;
                launch(plan);
            }
            expect(directory, (struct expectation){0x1a, .racy_launch = 3, .racy_launches = 2});
        }
    }
}

static void a_launch_with_a_lost_packet_is_no_repeat(void **directory) {
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++) {
        start(directory);
        for (unsigned id = 1; id <= 4; id++) {
            struct plan plan = kinds[kind];
            plan.silent_blocks &= ~(1U << ODD_BLOCK);
            plan.loses_packet = id % 2;
            launch(plan);
        }
        expect(directory, (struct expectation){.repeats = 8, .incomplete = 5});
    }
}

static void a_repeat_in_other_memory_gets_its_own_verdict(void **directory) {
    start(directory);
    launch(kinds[0]);
    write_simulated_record(
        simulation.writer,
        (struct rt_record){
            RT_RECORD_ALLOCATION,
            .allocation = {CELL - ROW, PROGRAM_BYTES, RT_MEMORY_DEVICE, 0, RT_ALLOCATION_BLANK}});
    launch(kinds[0]);
    struct results *results = analyze_simulation(*directory, simulation.writer, 1);
    const struct launch *repeat = simulated_launch(results, 1);
    assert_true(result_of(results, repeat)->reuses_summary);
    bool is_found = false;
    FOR_EACH (finding, findings_of(results, repeat)->list)
        is_found |=
            finding->key.class_id == CLASS_UNINIT && best_witness(finding)->launch == repeat;
    assert_true(is_found);
    end_simulation(results);
}

static void beyond_a_sample_launches_are_compared_only_if_it_has_equal_ones(void **directory) {
    uint64_t usual = first_compared_bytes;
    first_compared_bytes = 0;
    for (uint32_t last = 7; last <= 8; last++) { /* The eighth is in the sample. */
        start(directory);
        for (uint32_t id = 1; id <= last; id++)
            launch((struct plan){.splits_logs = id == 1});
        expect(directory, (struct expectation){.repeats = last == 8 ? 0xfc : 0});
    }
    first_compared_bytes = usual;
}

/* Of a few forms, and mostly at an address of its own. */
static void add_global_row(void) {
    uint64_t base = one_in(16) ? 0 : CELL + ROW * random_below(64);
    uint32_t lanes = one_in(2) ? UINT32_MAX : 0xffff;
    if (one_in(4)) {
        add_word(base | rt_pack(RT_ROW_STRIDED, RT_ROW_FORM));
        add_word(lanes | rt_pack(WORD, RT_ROW_STRIDE));
    } else if (one_in(4)) { /* Near 0, its absent lanes are within reach of the others. */
        add_word((one_in(2) ? base : ROW) | rt_pack(RT_ROW_PACKED, RT_ROW_FORM));
        add_word(0x3 | rt_pack(7, RT_ROW_PER_WORD));
        add_word(WORD);
    } else if (one_in(4)) {
        add_word(base);
    } else {
        add_row(base);
    }
}

static void send_random_warp(uint32_t block, uint32_t warp) {
    add_header(ACCESSES, CELL_COUNT, one_in(8));
    add_global_row();
    add_global_row();
    for (enum cell cell = OWN_STORE; cell < CELL_COUNT; cell++)
        add_row(one_in(16) * ROW);
    if (one_in(8))
        send(RT_PACKET_LOG, block, warp, false, UINT32_MAX);
    add_header(MEETING, 2, 0);
    send(RT_PACKET_LOG, block, warp, true, UINT32_MAX);
}

static void known_warps_give_the_summaries_of_decoded_ones(void **directory) {
    seed_random(1);
    start(directory);
    for (uint32_t i = 0; i < 200; i++) {
        begin_launch();
        for (uint32_t warp = 0; warp < BLOCKS * WARPS; warp++)
            send_random_warp(warp / WARPS, warp % WARPS);
    }
    assert_int_equal(rt_writer_close(simulation.writer), RT_OK);
    char *path = format_text("%s/simulated.tape", (const char *)*directory);
    struct results *results = results_create(not_null(recording_open(path)));
    free(path);
    const struct process *process = results->recording->processes.items[0];
    struct summaries both[2];
    for (size_t reuses = 0; reuses < 2; reuses++)
        both[reuses] = summarize_launches(
            &(struct pass_context){results->recording, 1, reuses, .problems = &results->problems},
            process, false);
    FOR_EACH (each, process->launches) {
        const struct summary *decoded = summary_of(&both[0], each);
        const struct summary *known = summary_of(&both[1], each);
        assert_int_equal(decoded->gaps, 0);
        assert_true(digests_are_equal(decoded->events, known->events));
        for (size_t part = FOOTPRINT_READS; part <= FOOTPRINT_WRITES; part++) {
            const struct ranges *ranges = &decoded->footprint.parts[part];
            assert_int_equal(known->footprint.parts[part].list.count, ranges->list.count);
            assert_memory_equal(known->footprint.parts[part].list.items, ranges->list.items,
                                ranges->list.count * sizeof(struct range));
        }
    }
    summaries_release(&both[0]);
    summaries_release(&both[1]);
    end_simulation(results);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(it_does_not_matter_which_warps_spoke),
        TEST_IN_DIRECTORY(a_repeat_that_differs_in_one_thing_gets_its_own_verdict),
        TEST_IN_DIRECTORY(a_launch_with_a_lost_packet_is_no_repeat),
        TEST_IN_DIRECTORY(a_repeat_in_other_memory_gets_its_own_verdict),
        TEST_IN_DIRECTORY(beyond_a_sample_launches_are_compared_only_if_it_has_equal_ones),
        TEST_IN_DIRECTORY(known_warps_give_the_summaries_of_decoded_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
