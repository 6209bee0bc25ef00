/* A repeat must give the findings that a recording of it would give, however its buffers move. */
#include "tests/support/simulated_trace.h"
#include "tests/support/unit.h"

#include "analyzer/base/memory.h"
#include "racetape/events.h"

enum {
    POINTERS = 3, /* The first stands for none, and never moves. */
    SLOTS = 6,
    SLOT_BYTES = 2 * PROGRAM_BYTES,
    LAUNCHES = 8,
    SEEDS = 150,
};

#define FIRST_SLOT (PROGRAM_GLOBAL_BASE - PROGRAM_BYTES / 2)

static struct program program;
static struct rt_writer *writer;

static uint64_t pointer_of(uint32_t site) {
    return site < PROGRAM_ACCESS_SITES ? program.sites[site].line % POINTERS : 0;
}

static void put(struct rt_record record) {
    write_simulated_record(writer, record);
}

static void write_kernel(uint32_t more_flags) {
    for (uint32_t key = 0; key < PROGRAM_SITES; key++) {
        const struct program_site *site = &program.sites[key];
        put((struct rt_record){RT_RECORD_FRAME,
                               .frame = {key + 1, 0, "simulated", "random.cu", site->line}});
        put((struct rt_record){RT_RECORD_SITE,
                               .site = {1, key, site->operation, RT_SPACE_GENERIC, site->scope,
                                        key + 1, site->site_flags | more_flags, site->value,
                                        pointer_of(key)}});
    }
    put((struct rt_record){RT_RECORD_KERNEL, .kernel = {1, "simulated"}});
}

static void move_accesses(const uint64_t places[POINTERS], int64_t sign) {
    FOR_EACH (step, program.steps)
        if (step->kind == STEP_ACCESS && !(step->access.flags & RT_ACCESS_SHARED))
            for (unsigned lane = 0; lane < RT_WARP_LANES; lane++)
                step->access.addresses[lane] +=
                    (uint64_t)sign * places[pointer_of(step->access.site)];
}

static struct rt_launch launch_of(uint32_t id, uint64_t stream) {
    return (struct rt_launch){id,
                              1,
                              1,
                              stream,
                              .grid = {program.blocks, 1, 1},
                              .block = {program.threads, 1, 1},
                              .cluster = {program.cluster, 1, 1}};
}

static void record_launch(struct rt_launch launch, const uint64_t places[POINTERS]) {
    put((struct rt_record){RT_RECORD_LAUNCH, .launch = launch});
    move_accesses(places, 1);
    write_simulated_events(writer, &program, (uint32_t)launch.id, 0);
    move_accesses(places, -1);
}

static void repeat_launch(struct rt_launch launch, const uint64_t from[POINTERS],
                          const uint64_t to[POINTERS]) {
    launch.original = 1;
    for (unsigned pointer = 1; pointer < POINTERS; pointer++)
        launch.moves += from[pointer] != to[pointer];
    put((struct rt_record){RT_RECORD_LAUNCH, .launch = launch});
    for (unsigned pointer = 1; pointer < POINTERS; pointer++)
        if (from[pointer] != to[pointer])
            put((struct rt_record){RT_RECORD_MOVE,
                                   .move = {launch.id, pointer, to[pointer] - from[pointer]}});
}

/* Now and then too small, or not filled. */
static void allocate(uint64_t slot) {
    uint64_t address = FIRST_SLOT + slot * SLOT_BYTES;
    uint64_t size = one_in(8) ? PROGRAM_BYTES / 2 + 64 : SLOT_BYTES;
    put((struct rt_record){RT_RECORD_ALLOCATION, .allocation = {address, size, RT_MEMORY_DEVICE, 0,
                                                                RT_ALLOCATION_BLANK}});
    if (!one_in(5))
        put((struct rt_record){RT_RECORD_TRANSFER,
                               .transfer = {1, 1, .width = size, 1, .target = address}});
    put((struct rt_record){RT_RECORD_SYNC, .sync = {1}});
}

/* Mostly in slots of their own. */
static void choose_places(uint64_t places[POINTERS]) {
    for (unsigned pointer = 1; pointer < POINTERS; pointer++)
        places[pointer] = one_in(10) ? (uint64_t)random_below(SLOTS - 1) * SLOT_BYTES +
                                           16 * (uint64_t)random_below(8)
                                     : (uint64_t)(pointer + 2 * random_below(2)) * SLOT_BYTES;
}

static struct results *run_steps(const char *directory, uint64_t seed, bool repeats) {
    seed_random(seed);
    writer = begin_simulation(directory);
    write_kernel(0);
    for (uint64_t slot = 0; slot < SLOTS; slot++)
        allocate(slot);
    uint64_t first[POINTERS] = {0};
    uint64_t places[POINTERS] = {0};
    choose_places(first);
    record_launch(launch_of(1, 1), first);
    for (uint32_t id = 2; id <= LAUNCHES; id++) {
        uint64_t slot = random_below(3 * SLOTS);
        if (slot < SLOTS) {
            put((struct rt_record){RT_RECORD_FREE, .free = {FIRST_SLOT + slot * SLOT_BYTES}});
            allocate(slot);
        }
        choose_places(places);
        struct rt_launch launch = launch_of(id, one_in(seed % 2 ? 12 : 2) ? 2 : 1);
        if (repeats)
            repeat_launch(launch, first, places);
        else
            record_launch(launch, places);
    }
    return analyze_simulation(directory, writer, 1);
}

static void assert_same_finding(const struct findings *findings, const struct finding *expected) {
    uint32_t place = map_get(&findings->index, finding_number(&expected->key));
    assert_true(place);
    const struct finding *found = &findings->list.items[place - 1];
    assert_int_equal(found->occurrences, expected->occurrences);
    assert_int_equal(best_witness(found)->severity, best_witness(expected)->severity);
    assert_int_equal(best_witness(found)->launch->ordinal, best_witness(expected)->launch->ordinal);
    assert_int_equal(best_witness(found)->address, best_witness(expected)->address);
}

static void repeats_give_the_findings_of_recorded_launches(void **directory) {
    unsigned classes = 0;
    unsigned moved = 0;
    unsigned read_again = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        seed_random(seed);
        (seed % 3 ? generate_program : generate_ordered_program)(&program);
        struct results *recorded = run_steps(*directory, seed, false);
        struct results *repeated = run_steps(*directory, seed, true);
        for (size_t i = 0; i < LAUNCHES; i++) {
            const struct launch_result *result = &repeated->processes->launches[i];
            assert_int_equal(result->gaps, recorded->processes->launches[i].gaps);
            assert_int_equal(result->warp_events, recorded->processes->launches[i].warp_events);
            moved += result->reuses_check && !recorded->processes->launches[i].reuses_check;
            read_again += i && !result->reuses_summary;
        }
        assert_int_equal(repeated->problems.texts.count, recorded->problems.texts.count);
        assert_int_equal(repeated->processes->kernels->list.count,
                         recorded->processes->kernels->list.count);
        FOR_EACH (finding, recorded->processes->kernels->list) {
            assert_same_finding(repeated->processes->kernels, finding);
            classes |= 1U << finding->key.class_id;
        }
        end_simulation(recorded);
        end_simulation(repeated);
    }
    const unsigned wanted = 1U << CLASS_RACE | 1U << CLASS_UNINIT | 1U << CLASS_BOUNDS;
    assert_int_equal(classes & wanted, wanted);
    assert_true(moved > SEEDS && read_again > SEEDS / 10);
}

/* One thread loads a word, and its pointer has the first place. */
static void begin_one_load(const char *directory, uint32_t flags) {
    RELEASE(program.steps);
    program = (struct program){1, 1, .sites = {{RT_OP_LOAD, .line = 1}}};
    PUSH(program.steps) =
        (struct step){STEP_ACCESS, .access = {0, 1, 0xf, RT_ACCESS_READ, {FIRST_SLOT}}};
    PUSH(program.steps) =
        (struct step){STEP_EVENT, .event = {RT_EVENT_EXIT, .lanes = 1, .last = true}};
    writer = begin_simulation(directory);
    write_kernel(flags);
    put((struct rt_record){RT_RECORD_ALLOCATION, .allocation = {FIRST_SLOT, 64, RT_MEMORY_DEVICE, 0,
                                                                RT_ALLOCATION_REQUESTED}});
    record_launch(launch_of(1, 1), (uint64_t[POINTERS]){0});
}

static uint32_t gaps_of_second_launch(const char *directory) {
    struct results *results = analyze_simulation(directory, writer, 1);
    uint32_t gaps = results->processes->launches[1].gaps;
    end_simulation(results);
    return gaps;
}

static void a_repeat_whose_deciding_memory_has_changed_is_unchecked(void **directory) {
    for (unsigned i = 0; i < 4; i++) {
        begin_one_load(*directory, i & 1 ? RT_SITE_DECIDING : 0);
        put((struct rt_record){
            RT_RECORD_TRANSFER,
            .transfer = {1, 1, .width = 4, 1, .target = FIRST_SLOT + (i & 2 ? 0 : 4)}});
        repeat_launch(launch_of(2, 1), (uint64_t[POINTERS]){0}, (uint64_t[POINTERS]){0});
        assert_int_equal(gaps_of_second_launch(*directory), i == 3 ? GAP_STALE_REPEAT : 0);
    }
}

static void a_repeat_whose_records_do_not_fit_lacks_its_events(void **directory) {
    for (unsigned flaw = 0; flaw < 5; flaw++) {
        begin_one_load(*directory, 0);
        struct rt_launch launch = launch_of(2, 1);
        launch.original = flaw == 1 ? 2 : flaw == 2 ? 7 : 1;
        launch.moves = flaw == 3;
        launch.grid[0] += flaw == 4;
        put((struct rt_record){RT_RECORD_LAUNCH, .launch = launch});
        assert_int_equal(gaps_of_second_launch(*directory), flaw ? GAP_INCOMPLETE : 0);
    }
}

static void a_repeat_that_faults_names_its_access(void **directory) {
    for (unsigned faults = 0; faults < 2; faults++) {
        begin_one_load(*directory, 0);
        repeat_launch(launch_of(2, 1), (uint64_t[POINTERS]){0}, (uint64_t[POINTERS]){0, 1 << 30});
        if (faults)
            put((struct rt_record){
                RT_RECORD_API_ERROR,
                .api_error = {RT_API_DRIVER, "cuCtxSynchronize", 700, "illegal"}});
        struct results *results = analyze_simulation(*directory, writer, 1);
        assert_int_equal(results->processes->kernels->list.count, faults);
        FOR_EACH (finding, results->processes->kernels->list) {
            assert_int_equal(finding->key.class_id, CLASS_BOUNDS);
            assert_int_equal(best_witness(finding)->address, FIRST_SLOT + (1 << 30));
        }
        end_simulation(results);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(repeats_give_the_findings_of_recorded_launches),
        TEST_IN_DIRECTORY(a_repeat_whose_deciding_memory_has_changed_is_unchecked),
        TEST_IN_DIRECTORY(a_repeat_whose_records_do_not_fit_lacks_its_events),
        TEST_IN_DIRECTORY(a_repeat_that_faults_names_its_access),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
