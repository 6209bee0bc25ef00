/* The shortcuts of the detectors are taken, and change no finding and no witness. The oracle judges
 * the detectors without them. */
#include "analyzer/checks/within_launches.h"
#include "analyzer/reader/context.h"
#include "analyzer/replay/block_replay.h"
#include "support/message.h"
#include "tests/support/pipeline_program.h"
#include "tests/support/small_launch.h"
#include "tests/support/unit.h"

enum {
    VARIANTS = 12,
};

typedef void trace_writer(struct rt_writer *writer, const void *subject);

struct analyzed {
    struct digest digest;
    enum severity worst;
    uint64_t occurrences; /* Of all findings. */
    uint32_t block, gaps; /* The first is that of a worst witness. */
};

static void add_word(struct analyzed *found, uint64_t word) {
    found->digest = digest_chained(found->digest, word);
}

static void add_witness(struct analyzed *found, const struct witness *witness) {
    add_word(found, witness->severity);
    if (!witness->severity)
        return;
    add_word(found, witness->address);
    add_word(found, witness->launch->index);
    add_word(found, digest_of(witness->kind, strlen(witness->kind)).low);
    add_word(found, witness->cause ? digest_of(witness->cause, strlen(witness->cause)).low : 0);
    for (const struct side *side = witness->sides; side < witness->sides + 2; side++) {
        add_word(found, (uint64_t)side->block << 32 | side->thread);
        add_word(found, side->frame);
    }
    if (witness->severity > found->worst) {
        found->worst = witness->severity;
        found->block = witness->sides[0].block;
    }
}

static struct analyzed analyze(const char *directory, trace_writer *write, const void *subject,
                               uint64_t seed, unsigned threads) {
    struct rt_writer *writer = begin_simulation(directory);
    seed_random(seed);
    write(writer, subject);
    struct results *results = analyze_simulation(directory, writer, threads);
    struct analyzed found = {0};
    FOR_EACH (launch, results->recording->processes.items[0]->launches) {
        add_word(&found, result_of(results, launch)->gaps);
        found.gaps |= result_of(results, launch)->gaps;
    }
    FOR_EACH (finding, findings_of(results, simulated_launch(results, 0))->list) {
        add_word(&found, finding_number(&finding->key));
        add_word(&found, finding->occurrences);
        found.occurrences += finding->occurrences;
        for (size_t reach = 0; reach < REACH_COUNT; reach++)
            add_witness(&found, &finding->witnesses[reach]);
    }
    end_simulation(results);
    return found;
}

/* The launches are all of one kernel. */
static struct analyzed compare(const char *directory, trace_writer *write, const void *subject,
                               uint64_t seed) {
    struct analyzed quick = analyze(directory, write, subject, seed, seed % 4 ? 1 : 3);
    setenv("RACETAPE_TEST_NO_REUSE", "1", 1);
    struct analyzed slow = analyze(directory, write, subject, seed, 1);
    unsetenv("RACETAPE_TEST_NO_REUSE");
    if (!digests_are_equal(quick.digest, slow.digest))
        fail_msg("the findings differ with seed %u", (unsigned)seed);
    return quick;
}

static void write_pipeline(struct rt_writer *writer, const void *subject) {
    write_pipeline_kernel(writer, subject);
    write_pipeline_launch(writer, subject, 1);
}

static bool can_have(const struct pipeline *pipeline, enum pipeline_fault fault) {
    if (fault == FAULT_EXITS_EARLY)
        return pipeline->kind != PIPELINE_LIBRARY_GEMM && pipeline->cluster_blocks > 1;
    if (fault >= FAULT_NO_PROXY_FENCE)
        return pipeline->kind == PIPELINE_GEMM;
    return pipeline->kind != PIPELINE_LIBRARY_GEMM || fault == FAULT_NONE ||
           fault == FAULT_WRONG_STAGE || fault == FAULT_SHIFTED_STORE;
}

static void faults_in_the_last_block_and_tile_are_found(void **directory) {
    for (uint32_t seed = 0; seed < seeds_or(30); seed++) {
        seed_random(seed);
        struct pipeline pipeline = {seed / FAULT_KINDS % PIPELINE_KINDS, .cluster_blocks = 1,
                                    .warpgroups = 1, .tiles = 2, .columns = 64};
        pipeline.fault = seed % FAULT_KINDS;
        pipeline.stages = 2 + random_below(2);
        pipeline.rounds = 2 + pipeline.stages;
        if (pipeline.kind != PIPELINE_RING && (pipeline.fault == FAULT_EXITS_EARLY || one_in(4)))
            pipeline.cluster_blocks = 2;
        pipeline.blocks = 2 * pipeline.cluster_blocks;
        pipeline.faulty_block = pipeline.blocks - 1;
        pipeline.faulty_round = pipeline.rounds + 1;
        if (!can_have(&pipeline, pipeline.fault))
            continue;
        struct analyzed found = compare(*directory, write_pipeline, &pipeline, seed);
        assert_int_equal(found.gaps, 0);
        assert_int_equal(found.worst, pipeline.fault == FAULT_NONE             ? SEVERITY_NONE
                                      : pipeline.fault == FAULT_NO_PROXY_FENCE ? SEVERITY_WARNING
                                                                               : SEVERITY_ERROR);
        assert_true(!pipeline.fault || found.block >= pipeline.cluster_blocks);
    }
}

/* Returns the only worker, after it has checked the only launch. */
static struct replayer *worker_after(const char *directory, trace_writer *write,
                                     const void *subject) {
    struct rt_writer *writer = begin_simulation(directory);
    write(writer, subject);
    assert_int_equal(rt_writer_close(writer), RT_OK);
    char *path = format_text("%s/simulated.tape", directory);
    struct results *results = results_create(not_null(recording_open(path)));
    struct pass_context context = {.recording = results->recording,
                                   .threads = 1,
                                   .reuses = true,
                                   .locations = &results->locations,
                                   .problems = &results->problems};
    const struct launch *launch = simulated_launch(results, 0);
    struct summaries summaries = summarize_launches(&context, launch->process, false);
    struct launch_facts facts = facts_of(&summaries, launch, 0, (struct memory_state){0});
    struct replayer *worker = replayers_create(&results->locations, 1, true);
    struct check_result *result =
        check_launches(&context, worker, &(struct check_request){&facts}, 1);
    assert_int_equal(result->blocks, launch->layout->blocks);
    check_result_release(result);
    discard(result);
    summaries_release(&summaries);
    end_simulation(results);
    assert_int_equal(rt_trace_remove(path), RT_OK);
    free(path);
    return worker;
}

static void few_clusters_need_clocks_and_none_shadow_memory(void **directory) {
    for (enum pipeline_kind kind = 0; kind < PIPELINE_KINDS; kind++) {
        struct pipeline pipeline = {kind,          16, kind == PIPELINE_RING ? 1 : 2, 2, 4, 2, 32,
                                    .columns = 128};
        struct replayer *worker = worker_after(*directory, write_pipeline, &pipeline);
        const struct set_prefilter *prefilter = &worker->prefilter;
        assert_in_range(prefilter->ordered_units.entries.count, 1, 2);
        assert_int_equal(prefilter->bytes.list.count, 0);
        assert_in_range(prefilter->sets.list.count, 1, 2 * pipeline.rounds * 10);
        assert_int_equal(prefilter->sets.lacks_reads, kind == PIPELINE_LIBRARY_GEMM);
        replayers_free(worker, 1);
    }
}

static bool is_recorded(const struct step *step) {
    return step->kind == STEP_EVENT || (step->kind == STEP_ACCESS && !step->is_implied);
}

/* It changes one step, and need not leave a program that could have run. */
static void mutate(struct program *program) {
    struct step *end = program->steps.items + program->steps.count;
    struct step *step = &program->steps.items[random_below((uint32_t)program->steps.count)];
    struct step *next = step + 1;
    while (next < end &&
           (!is_recorded(next) || next->block != step->block || next->warp != step->warp))
        next++;
    if (next == end || !is_recorded(step))
        return;
    struct step old = *step;
    if (one_in(3)) {
        step->kind = STEP_JOIN;
    } else if (one_in(2) && (step->kind == STEP_ACCESS || next->kind == STEP_ACCESS) &&
               !next->event.last) {
        *step = *next;
        *next = old;
    } else if (step->kind == STEP_ACCESS) {
        step->access.addresses[random_below(RT_WARP_LANES)] =
            step->access.addresses[__builtin_ctz(step->access.lanes)];
    } else if (one_in(2) && rt_has_ticket(step->event.kind)) {
        step->event.operands[0] += random_below(5) - UINT64_C(2);
    } else {
        step->event.lanes = random_subset(step->event.lanes);
    }
}

static void write_program(struct rt_writer *writer, const void *subject) {
    write_simulated_kernel(writer, subject, (struct rt_launch){1});
    write_simulated_events(writer, subject, 1, 0);
}

/* Each launch differs from the first in at most one step. */
static void write_variants(struct rt_writer *writer, const void *subject) {
    const struct program *program = subject;
    write_program(writer, program);
    for (uint32_t id = 2; id <= VARIANTS; id++) {
        struct program variant = *program;
        memset(&variant.steps, 0, sizeof variant.steps);
        APPEND(variant.steps, program->steps);
        mutate(&variant);
        write_simulated_record(
            writer,
            (struct rt_record){RT_RECORD_LAUNCH, .launch = {id, 1, .grid = {program->blocks, 1, 1},
                                                            .block = {program->threads, 1, 1},
                                                            .cluster = {program->cluster, 1, 1}}});
        write_simulated_events(writer, &variant, id, 0);
        RELEASE(variant.steps);
    }
}

static void compare_variants(const char *directory, void (*generate)(struct program *program),
                             uint64_t seeds) {
    static struct program program;
    uint64_t only_in_variants = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        seed_random(seed);
        generate(&program);
        struct analyzed found = compare(directory, write_variants, &program, seed);
        only_in_variants += found.occurrences % VARIANTS != 0;
    }
    assert_true(only_in_variants > seeds / 10);
}

static void a_clean_unit_hides_nothing_in_its_variants(void **directory) {
    compare_variants(*directory, generate_ordered_program, seeds_or(100));
}

/* All before the first exit comes twice, and fewer accesses leave more programs clean. */
static void generate_two_rounds(struct program *program) {
    generate_ordered_program(program);
    KEEP_IF(step, program->steps,
            step->kind != STEP_ACCESS || program->sites[step->access.site].scope || one_in(2));
    size_t count = program->steps.count;
    size_t round = 0;
    while (program->steps.items[round].kind != STEP_EVENT ||
           program->steps.items[round].event.kind != RT_EVENT_EXIT)
        round++;
    RESERVE(program->steps, count + round);
    struct step *steps = program->steps.items;
    memmove(steps + round, steps, count * sizeof *steps);
    program->steps.count += round;
    for (struct step *step = steps + round; step < steps + round + count; step++)
        if (step->kind == STEP_EVENT && rt_has_ticket(step->event.kind))
            step->event.operands[0] += 1 << 20;
}

static void a_clean_round_hides_nothing_in_the_next(void **directory) {
    compare_variants(*directory, generate_two_rounds, seeds_or(100));
}

static void racy_blocks_that_are_equivalent_share_their_findings(void **directory) {
    compare_variants(*directory, generate_equivalent_blocks, seeds_or(60));
}

/* The blocks use a few sites, and each of those moves through global memory by a step of its own.
 */
static void generate_shifted_blocks(struct program *program) {
    static const uint32_t steps[] = {0, 16, 128, PROGRAM_BYTES, 2 * PROGRAM_BYTES};
    generate_equivalent_blocks(program);
    uint32_t used = random_subset(random_subset((1U << PROGRAM_ACCESS_SITES) - 1));
    KEEP_IF(step, program->steps,
            step->kind != STEP_ACCESS ||
                ((used >> step->access.site & 1) && !program->sites[step->access.site].scope));
    uint32_t of_site[PROGRAM_SITES];
    for (size_t site = 0; site < PROGRAM_SITES; site++)
        of_site[site] = site && !one_in(6) ? of_site[0] : steps[random_below(COUNT_OF(steps))];
    FOR_EACH (step, program->steps)
        if (step->kind == STEP_ACCESS && !(step->access.flags & RT_ACCESS_SHARED))
            FOR_EACH_BIT (lane, step->access.lanes)
                step->access.addresses[lane] += (uint64_t)step->block * of_site[step->access.site];
}

static void blocks_of_a_class_have_the_findings_of_their_replays(void **directory) {
    compare_variants(*directory, generate_shifted_blocks, seeds_or(100));
}

static void only_the_first_of_them_is_checked_in_full(void **directory) {
    begin(PROGRAM_BLOCKS, RT_WARP_LANES);
    for (uint32_t block = 0; block < PROGRAM_BLOCKS; block++)
        access_row(block * PROGRAM_WARPS, SHARED_STORE, 0, 0);
    exit_all_warps();
    assert_int_equal(compare(*directory, write_program, &small_program, 1).occurrences,
                     PROGRAM_BLOCKS);
    struct replayer *worker = worker_after(*directory, write_program, &small_program);
    size_t findings = 0;
    for (size_t i = 0; i < CACHED_BLOCKS; i++) {
        assert_int_equal(worker->equivalent.others[i].identity.index, 0);
        findings += worker->equivalent.others[i].findings.list.count;
    }
    assert_int_equal(findings, 1);
    replayers_free(worker, 1);
}

/* The later a block, the longer it polls. The last may also race after that. */
static void add_polling_blocks(bool races) {
    begin(PROGRAM_BLOCKS, 2 * RT_WARP_LANES);
    for (uint32_t block = 0, ticket = 1; block < PROGRAM_BLOCKS; block++) {
        uint32_t warp = block * PROGRAM_WARPS;
        access_row(warp, SHARED_STORE, 0, 4);
        for (uint32_t poll = 0; poll <= block; poll++) {
            make_access(warp, 1, FLAG_LOAD, CELL);
            event(warp,
                  (struct warp_event){RT_EVENT_OBSERVE, FLAG_LOAD, 1, .operands = {ticket++}});
        }
        access_row(warp + 1, SHARED_STORE, races && block == PROGRAM_BLOCKS - 1 ? 0 : 128, 4);
    }
    exit_all_warps();
}

static void blocks_are_equivalent_however_long_they_poll(void **directory) {
    add_polling_blocks(true);
    assert_int_equal(compare(*directory, write_program, &small_program, 1).worst, SEVERITY_ERROR);
    add_polling_blocks(false);
    struct replayer *worker = worker_after(*directory, write_program, &small_program);
    /* The first block has one more event, with the size of its shared memory. */
    assert_in_range(worker->equivalent.of_all->keys.entries.count, 1, 2);
    replayers_free(worker, 1);
}

/* A launch that updates a row of blank memory, and also reads the row that lies at `*subject`. */
static void write_update(struct rt_writer *writer, const void *subject) {
    const uint64_t row = UINT64_C(4) * RT_WARP_LANES;
    for (uint64_t is_blank = 0; is_blank < 2; is_blank++)
        write_simulated_record(
            writer,
            (struct rt_record){RT_RECORD_ALLOCATION,
                               .allocation = {CELL + is_blank * 4 * row, 2 * row, RT_MEMORY_DEVICE,
                                              0, is_blank ? RT_ALLOCATION_BLANK : 0}});
    begin(1, 2 * RT_WARP_LANES);
    access_row(0, STORE, CELL + 4 * row, 4);
    access_row(0, LOAD, CELL + 4 * row, 4);
    access_row(1, OTHER_LOAD, CELL + *(const uint64_t *)subject * row, 4);
    exit_all_warps();
    write_program(writer, &small_program);
}

static void a_site_is_dropped_only_if_all_that_it_reads_is_safe(void **directory) {
    /* Written before, twice outside, being written, and never written. */
    for (uint64_t row = 1; row <= 5; row++)
        assert_int_equal(compare(*directory, write_update, &row, 1).worst == SEVERITY_NONE,
                         row == 1);
}

enum map_flaw {
    MAP_CLEAN,
    MAP_WRITES_NEIGHBOUR,
    MAP_READS_NEIGHBOUR,
    MAP_READS_OTHER_WARP,
    MAP_READS_UNWRITTEN,
    MAP_READS_OUTSIDE,
    MAP_WRITES_OUTSIDE,
    MAP_FLAWS,
};

enum {
    ROW_BYTES = 4 * RT_WARP_LANES,
    MAP_BYTES = PROGRAM_BLOCKS * 2 * ROW_BYTES,
};

struct map_launch {
    enum map_flaw flaw;
    bool interleaves; /* The elements of the blocks alternate, so that they are not apart. */
};

/* Each warp adds a row of one array to its row of another. The flaw only moves accesses of the last
 * block, so all warps have one form. The third array is blank, and there is no fourth. */
static void write_map(struct rt_writer *writer, const void *subject) {
    const struct map_launch *map = subject;
    write_simulated_record(writer,
                           (struct rt_record){RT_RECORD_PROCESS, .process.kinds = UINT64_MAX});
    for (uint64_t array = 0; array < 3; array++)
        write_simulated_record(
            writer,
            (struct rt_record){RT_RECORD_ALLOCATION,
                               .allocation = {CELL + (array << 13), MAP_BYTES, RT_MEMORY_DEVICE,
                                              .flags = array == 2 ? RT_ALLOCATION_BLANK : 0}});
    begin(PROGRAM_BLOCKS, 2 * RT_WARP_LANES);
    for (uint32_t row = 0; row < 2 * PROGRAM_BLOCKS; row++) {
        uint32_t warp = row / 2 * PROGRAM_WARPS + row % 2;
        enum map_flaw own = row / 2 == PROGRAM_BLOCKS - 1 ? map->flaw : MAP_CLEAN;
        uint64_t lane_stride = map->interleaves ? 4 * PROGRAM_BLOCKS : 4;
        uint64_t block_stride = map->interleaves ? 4 : 2 * ROW_BYTES;
        uint64_t first = CELL + row / 2 * block_stride;
        uint64_t cell = first + lane_stride * RT_WARP_LANES * (row % 2);
        uint64_t other = first + lane_stride * RT_WARP_LANES * (1 - row % 2);
        uint64_t neighbour = cell - block_stride;
        uint64_t array = own == MAP_READS_UNWRITTEN ? 2 : own == MAP_READS_OUTSIDE ? 3 : 1;
        access_row(warp, OTHER_LOAD, own == MAP_READS_NEIGHBOUR ? neighbour : cell + (array << 13),
                   lane_stride);
        cell = own == MAP_WRITES_NEIGHBOUR ? neighbour
               : own == MAP_WRITES_OUTSIDE ? cell + (3 << 13)
                                           : cell;
        access_row(warp, LOAD, own == MAP_READS_OTHER_WARP ? other : cell, lane_stride);
        access_row(warp, STORE, cell, lane_stride);
    }
    exit_all_warps();
    write_program(writer, &small_program);
}

static void a_clean_block_hides_nothing_that_a_shift_brings(void **directory) {
    for (unsigned variant = 0; variant < 2 * MAP_FLAWS; variant++) {
        struct map_launch map = {variant / 2, variant % 2};
        assert_int_equal(compare(*directory, write_map, &map, 1).worst,
                         map.flaw == MAP_CLEAN             ? SEVERITY_NONE
                         : map.flaw == MAP_READS_UNWRITTEN ? SEVERITY_WARNING
                                                           : SEVERITY_ERROR);
    }
}

static void only_the_first_block_of_a_class_is_replayed(void **directory) {
    for (unsigned variant = 0; variant < 3; variant++) {
        struct map_launch map = {variant / 2 ? MAP_WRITES_NEIGHBOUR : MAP_CLEAN, variant % 2};
        struct replayer *worker = worker_after(*directory, write_map, &map);
        assert_int_equal(worker->blocks[0]->block.index, 0);
        replayers_free(worker, 1);
    }
}

enum {
    ARRAY_BYTES = 1 << 14,
    POINTERS = 3,
    ARRAYS = 4 * POINTERS, /* Only a repeat that has moved reaches the second half. */
    WALKS = 8,
};

/* Where a site's accesses lie. */
struct walk {
    uint64_t start, block_stride, warp_stride, lane_stride, stride;
    uint32_t count;
    bool ends_with_barrier;
};

static struct walk random_walk(uint64_t array) {
    static const struct walk walks[] = {
        {0, 256, 128, 4, 1024}, {0, 4, 512, 16, 1024},  {0, 128, 512, 4, 1024},
        {0, 4096, 128, 4, 256}, {0, 260, 128, 4, 1040}, {768, -UINT64_C(256), 128, 4, 1024},
    };
    struct walk walk = walks[random_below(COUNT_OF(walks))];
    walk.start += CELL + array * ARRAY_BYTES + (one_in(4) ? 4 * random_below(64) : 0);
    walk.block_stride = one_in(16) ? 4 * (uint64_t)random_below(130) : walk.block_stride;
    walk.count = 1 + random_below(3);
    walk.ends_with_barrier = !one_in(4);
    return walk;
}

/* Most sites take the walk of the last one with their pointer. */
static void choose_walks(struct walk walks[WALKS]) {
    for (uint32_t site = 0, used = 1 + random_below(WALKS); site < used; site++) {
        uint64_t array = site % POINTERS + POINTERS * random_below(2);
        walks[site] = site >= POINTERS && !one_in(3)
                          ? walks[site - POINTERS]
                          : random_walk(one_in(6) ? random_below(ARRAYS / 2) : array);
        walks[site].start += one_in(8) ? ROW_BYTES * random_below(8) : 0;
        bool stores = one_in(2);
        small_program.sites[site] =
            (struct program_site){stores ? RT_OP_STORE : RT_OP_LOAD,
                                  one_in(8) ? RT_SCOPE_BLOCK + random_below(4) : RT_SCOPE_WEAK,
                                  1 + site,
                                  0xf,
                                  stores ? RT_ACCESS_WRITE : RT_ACCESS_READ,
                                  !stores && one_in(10) ? RT_SITE_NON_COHERENT : 0,
                                  .pointer = 1 + site % POINTERS};
    }
    small_program.sites[WALKS] = (struct program_site){RT_OP_BARRIER, .line = 1 + WALKS};
}

static uint64_t random_distance(void) {
    return (random_below(5) - UINT64_C(2)) * (one_in(2) ? ROW_BYTES : one_in(2) ? 4 : ARRAY_BYTES);
}

/* One block may have one site shifted, or all. */
static void add_walks(const struct walk walks[WALKS], uint64_t block_step) {
    uint32_t odd_block = random_below(PROGRAM_BLOCKS + 2);
    uint32_t odd_sites = one_in(4) ? UINT32_MAX : 1U << random_below(WALKS);
    uint64_t shift = random_distance();
    small_program.steps.count = 0;
    for (uint32_t row = 0; row < 2 * PROGRAM_BLOCKS && rt_is_sampled(row / 2, block_step); row++) {
        uint32_t warp = row / 2 * PROGRAM_WARPS + row % 2;
        for (uint32_t site = 0; site < WALKS; site++) {
            const struct walk *walk = &walks[site];
            uint64_t start = walk->start + row / 2 * walk->block_stride +
                             row % 2 * walk->warp_stride +
                             (row / 2 == odd_block && (odd_sites >> site & 1) ? shift : 0);
            for (uint32_t i = 0; i < walk->count; i++)
                access_row(warp, site, start + i * walk->stride, walk->lane_stride);
            if (walk->ends_with_barrier)
                event(warp, (struct warp_event){RT_EVENT_BARRIER, WALKS, UINT32_MAX});
        }
        event(warp, (struct warp_event){RT_EVENT_EXIT, 0, UINT32_MAX, .last = true});
    }
}

/* Two launches, a sampled one, and a repeat of the first. A few arrays are short or blank. */
static void write_walks(struct rt_writer *writer, const void *subject) {
    (void)subject;
    write_simulated_record(writer,
                           (struct rt_record){RT_RECORD_PROCESS, .process.kinds = UINT64_MAX});
    for (uint64_t array = 0; array < ARRAYS; array++) {
        struct rt_allocation allocation = {CELL + array * ARRAY_BYTES, ARRAY_BYTES,
                                           RT_MEMORY_DEVICE};
        allocation.size =
            one_in(20) ? ROW_BYTES * (UINT64_C(1) + random_below(24)) : allocation.size;
        allocation.flags = one_in(20) ? RT_ALLOCATION_BLANK : 0;
        write_simulated_record(writer,
                               (struct rt_record){RT_RECORD_ALLOCATION, .allocation = allocation});
    }
    struct walk walks[WALKS] = {0};
    begin(PROGRAM_BLOCKS, 2 * RT_WARP_LANES);
    choose_walks(walks);
    add_walks(walks, 0);
    write_program(writer, &small_program);
    struct rt_launch launch = {2, 1, .grid = {PROGRAM_BLOCKS, 1, 1},
                               .block = {small_program.threads, 1, 1}};
    for (; launch.block_step <= 2; launch.block_step += 2, launch.id++) {
        add_walks(walks, launch.block_step);
        write_simulated_record(writer, (struct rt_record){RT_RECORD_LAUNCH, .launch = launch});
        write_simulated_events(writer, &small_program, (uint32_t)launch.id, 0);
    }
    launch.block_step = 0;
    launch.original = launch.moves = 1;
    struct rt_move move = {launch.id, 1 + random_below(POINTERS)};
    move.distance = one_in(2) ? (uint64_t)ARRAYS / 2 * ARRAY_BYTES : random_distance();
    write_simulated_record(writer, (struct rt_record){RT_RECORD_LAUNCH, .launch = launch});
    write_simulated_record(writer, (struct rt_record){RT_RECORD_MOVE, .move = move});
}

static void classes_hold_for_several_arrays_samples_and_repeats(void **directory) {
    uint64_t seeds = seeds_or(200);
    uint64_t clean = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        struct analyzed found = compare(*directory, write_walks, NULL, seed);
        assert_int_equal(found.gaps, 0);
        clean += !found.worst;
    }
    assert_in_range(clean, seeds / 10, seeds - seeds / 10);
}

static struct warp_event barrier_of_two(uint32_t id) {
    return (struct warp_event){
        RT_EVENT_BARRIER, BARRIER, UINT32_MAX,
        id | (uint32_t)rt_pack(UINT64_C(2) * RT_WARP_LANES, RT_BARRIER_THREADS)};
}

/* Two warps swap rows at a barrier. The commit makes the launch need clocks. */
static void add_swap(uint32_t block, bool reads_early, uint64_t second_row) {
    for (uint32_t second = 0; second < 2; second++) {
        uint32_t warp = block * PROGRAM_WARPS + second;
        struct warp_event barrier = barrier_of_two(1);
        access_row(warp, SHARED_STORE, second ? second_row : 0, 4);
        event(warp, (struct warp_event){RT_EVENT_COMMIT_MATRICES, BARRIER, UINT32_MAX});
        if (!second || !reads_early)
            event(warp, barrier);
        access_row(warp, SHARED_LOAD, second ? 0 : second_row, 4);
        if (second && reads_early)
            event(warp, barrier);
    }
}

static void the_same_operations_in_another_order_or_place_are_checked(void **directory) {
    for (int flaw = 0; flaw < 4; flaw++) {
        begin(2, 4 * RT_WARP_LANES);
        add_swap(0, false, 128);
        add_swap(1, flaw == 1, flaw == 2 ? 124 : 128);
        for (uint32_t idle = 2; idle < 4; idle++) /* They may take the others' places. */
            event(PROGRAM_WARPS + idle, barrier_of_two(flaw == 3 ? 1 : 2));
        exit_all_warps();
        assert_int_equal(compare(*directory, write_program, &small_program, 1).worst,
                         flaw ? SEVERITY_ERROR : SEVERITY_NONE);
    }
}

/* All lanes of a warp store one value, as a tile scheduler does, at two sites. Others read it. */
static void add_stores_of_one_value(uint32_t blocks, uint32_t steps, uint32_t barrier_odds) {
    begin(blocks, 2 * RT_WARP_LANES);
    small_program.cluster = blocks;
    small_program.sites[SAME_STORE].flags |= RT_ACCESS_SHARED;
    small_program.sites[SHARED_STORE].flags |= RT_ACCESS_SAME_VALUE;
    for (uint32_t step = 0; step < blocks * steps; step++) {
        static const enum site_name sites[] = {SAME_STORE, SHARED_STORE, SHARED_LOAD};
        uint32_t first = step % blocks * PROGRAM_WARPS;
        enum site_name site = sites[step < blocks ? 0 : random_below(COUNT_OF(sites))];
        access_row(first + random_below(2), site, step < blocks ? 0 : 4 * random_below(2), 0);
        bool has_barrier = barrier_odds == 1 || !one_in(barrier_odds);
        for (uint32_t warp = first; warp < first + 2; warp++)
            event(warp,
                  (struct warp_event){has_barrier ? RT_EVENT_BARRIER : RT_EVENT_COMMIT_MATRICES,
                                      BARRIER, UINT32_MAX});
    }
    event(0, (struct warp_event){RT_EVENT_COMMIT_MATRICES, BARRIER, UINT32_MAX});
    exit_all_warps();
}

static void a_store_of_one_value_is_checked_once_if_all_else_is_ordered(void **directory) {
    uint32_t only_infos = 0;
    for (uint64_t seed = 0; seed < seeds_or(60); seed++) {
        seed_random(seed);
        add_stores_of_one_value(1 + seed % 2, 5, 6);
        only_infos +=
            compare(*directory, write_program, &small_program, seed).worst == SEVERITY_INFO;
    }
    assert_in_range(only_infos, seeds_or(60) / 10, seeds_or(60) * 9 / 10);
    add_stores_of_one_value(1, 500, 1);
    struct replayer *worker = worker_after(*directory, write_program, &small_program);
    assert_in_range(worker->builder.trace.ops.count, 1, 2 * worker->prefilter.sets.list.count);
    replayers_free(worker, 1);
}

/* Two lanes read what the first two have written. An empty group gives one of the readers a clock
 * of its own, unless its completion is dropped as needless. */
static void a_witness_is_the_same_whether_lanes_share_a_clock_or_not(void **directory) {
    begin(1, RT_WARP_LANES);
    access_row(0, STORE, CELL, 4);
    event(0, (struct warp_event){RT_EVENT_COMMIT_MATRICES, BARRIER, UINT32_MAX});
    event(0, (struct warp_event){RT_EVENT_COMMIT_COPIES, BARRIER, 1 << 1});
    event(0, (struct warp_event){RT_EVENT_AWAIT_COPIES, BARRIER, 1 << 1});
    struct warp_access *load = access_row(0, LOAD, CELL, 0);
    load->lanes = 1 << 1 | 1 << 4;
    load->byte_mask = 0xff;
    exit_all_warps();
    assert_int_equal(compare(*directory, write_program, &small_program, 1).worst, SEVERITY_WARNING);
}

/* Only the inline engine has runs that stay in place, so this edits one of the encoder's. */
static void write_repeated_copy(struct rt_writer *writer, const void *subject) {
    static struct encoder encoder;
    struct packets packets = {0};
    write_simulated_kernel(writer, subject, (struct rt_launch){1});
    warp_start(&encoder, 1, 0, 0);
    for (uint64_t i = 0; i < 3; i++) {
        warp_access(&encoder, &packets,
                    &(struct warp_access){0, 1, 0xf, RT_ACCESS_WRITE | RT_ACCESS_SHARED, {4 * i}});
        for (enum rt_event_kind kind = RT_EVENT_COMMIT_COPIES; !i && kind <= RT_EVENT_AWAIT_COPIES;
             kind++)
            warp_event(&encoder, &packets, &(struct warp_event){kind, 0, 1});
    }
    warp_event(&encoder, &packets, &(struct warp_event){RT_EVENT_COMMIT_MATRICES, 0, 1});
    warp_event(&encoder, &packets, &(struct warp_event){RT_EVENT_EXIT, 0, 1, .last = true});
    uint64_t *run = &packets.words.items[packets.words.count - 5]; /* Before those two events. */
    assert_int_equal(rt_unpack(*run, RT_TOKEN_TYPE), RT_TOKEN_RUN);
    *run &= ~rt_pack(UINT64_MAX, RT_RUN_STRIDE);
    write_simulated_packets(writer, &packets, 0);
}

static void a_copy_races_with_its_own_repetition(void **directory) {
    static const struct program program = {1, 1, .sites = {{RT_OP_ASYNC_COPY, .line = 1}}};
    assert_int_equal(compare(*directory, write_repeated_copy, &program, 1).worst, SEVERITY_ERROR);
}

/* Mostly each lane keeps to its own cell of each row. */
static void add_rows(uint32_t warp, uint32_t width) {
    enum site_name site = random_below(STORE + 1);
    width = one_in(8) ? 1U << random_below(4) : width;
    uint64_t first = CELL + (one_in(6) ? width * random_below(6) : 0);
    uint32_t lanes = one_in(4) ? 0xffffff00U >> random_below(12) : UINT32_MAX;
    uint64_t lane_stride = one_in(10) ? 0 : width;
    for (uint64_t row = 0; row < 12; row++) {
        struct warp_access *access = access_row(warp, site, first + row * 512, lane_stride);
        access->lanes = lanes;
        access->byte_mask = (uint16_t)((1U << width) - 1);
    }
}

static void add_turn(uint32_t block, uint32_t width) {
    uint32_t warp = block * PROGRAM_WARPS;
    struct warp_event order = {
        RT_EVENT_OBSERVE, 0, 1, one_in(12) ? 0 : RT_SCOPE_DEVICE, {2 * block + 1}};
    make_access(warp, 1, FLAG_LOAD, CELL - 4);
    event(warp, order);
    for (uint32_t step = 0, steps = 2 + random_below(4); step <= steps; step++) {
        for (uint32_t each = 0; (!step || step == steps) && each < 2; each++)
            event(warp + each, barrier_of_two(0));
        if (step < steps)
            add_rows(warp + one_in(12), width);
        if (one_in(4))
            event(warp,
                  (struct warp_event){RT_EVENT_SYNCWARP, BARRIER, 0xffff, .operands = {0xffff}});
    }
    event(warp, (struct warp_event){RT_EVENT_PUBLISH, 0, 1, RT_SCOPE_DEVICE, {2 * block + 2}});
    make_access(warp, 1, FLAG_STORE, CELL - 4);
}

static void wide_entries_change_no_finding(void **directory) {
    uint64_t clean = 0;
    for (uint64_t seed = 0; seed < seeds_or(150); seed++) {
        seed_random(seed);
        begin(2, 2 * RT_WARP_LANES);
        for (uint32_t block = 0; block < 2; block++)
            add_turn(block, 1U << seed % 4);
        exit_all_warps();
        struct analyzed found = compare(*directory, write_program, &small_program, seed);
        assert_int_equal(found.gaps, 0);
        clean += !found.worst;
    }
    assert_in_range(clean, seeds_or(150) / 10, seeds_or(150) * 9 / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(faults_in_the_last_block_and_tile_are_found),
        TEST_IN_DIRECTORY(few_clusters_need_clocks_and_none_shadow_memory),
        TEST_IN_DIRECTORY(a_clean_unit_hides_nothing_in_its_variants),
        TEST_IN_DIRECTORY(a_clean_round_hides_nothing_in_the_next),
        TEST_IN_DIRECTORY(racy_blocks_that_are_equivalent_share_their_findings),
        TEST_IN_DIRECTORY(blocks_of_a_class_have_the_findings_of_their_replays),
        TEST_IN_DIRECTORY(only_the_first_of_them_is_checked_in_full),
        TEST_IN_DIRECTORY(blocks_are_equivalent_however_long_they_poll),
        TEST_IN_DIRECTORY(a_site_is_dropped_only_if_all_that_it_reads_is_safe),
        TEST_IN_DIRECTORY(a_clean_block_hides_nothing_that_a_shift_brings),
        TEST_IN_DIRECTORY(only_the_first_block_of_a_class_is_replayed),
        TEST_IN_DIRECTORY(classes_hold_for_several_arrays_samples_and_repeats),
        TEST_IN_DIRECTORY(the_same_operations_in_another_order_or_place_are_checked),
        TEST_IN_DIRECTORY(a_store_of_one_value_is_checked_once_if_all_else_is_ordered),
        TEST_IN_DIRECTORY(a_witness_is_the_same_whether_lanes_share_a_clock_or_not),
        TEST_IN_DIRECTORY(wide_entries_change_no_finding),
        TEST_IN_DIRECTORY(a_copy_races_with_its_own_repetition),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
