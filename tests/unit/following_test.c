/* Simulated runs, analyzed after each chunk as a follower would, and what is said of their cost.
 * Given traces of one process, it follows those instead, and damages them. */
#include "analyzer/base/text_stream.h"
#include "analyzer/database/store.h"
#include "analyzer/pipeline/analysis.h"
#include "analyzer/pipeline/costs.h"
#include "analyzer/pipeline/spent_launches.h"
#include "format/fault_codes.h"
#include "support/message.h"
#include "tests/support/files.h"
#include "tests/support/simulated_trace.h"
#include "tests/support/unit.h"

enum {
    LAUNCHES = 6,
    STREAMS = 2,
    SEEDS = 10,
    STEPS = 48,
    BUFFERS = 8,
    BUFFER_BYTES = 256,
    MANY_RANKS = 32,
    LATE_STACK = 20,
};

static void put_stack(struct rt_writer *writer, uint64_t id) {
    write_simulated_record(
        writer, (struct rt_record){RT_RECORD_FRAME, .frame = {id, 0, "main", "host.cu", id}});
    write_simulated_record(writer, (struct rt_record){RT_RECORD_STACK, .stack = {id, id}});
}

/* The launches, their events and their stacks each come at a pace of their own. */
static void write_run(const char *directory) {
    static struct program programs[LAUNCHES];
    struct rt_writer *writer = begin_simulation(directory);
    for (uint64_t stream = 1; stream <= STREAMS; stream++)
        write_simulated_record(
            writer,
            (struct rt_record){RT_RECORD_STREAM, .stream = {stream, RT_STREAM_NON_BLOCKING}});
    write_simulated_record(
        writer, (struct rt_record){RT_RECORD_ALLOCATION,
                                   .allocation = {PROGRAM_GLOBAL_BASE, PROGRAM_BYTES,
                                                  RT_MEMORY_DEVICE, .flags = RT_ALLOCATION_BLANK}});
    for (uint32_t launched = 0, ended = 0, stacks = 0; ended < LAUNCHES || stacks < LAUNCHES;) {
        uint32_t choice = random_below(3);
        if (choice == 0 && launched < LAUNCHES) {
            struct program *program = &programs[launched++];
            (one_in(2) ? generate_program : generate_ordered_program)(program);
            write_simulated_kernel(writer, program,
                                   (struct rt_launch){launched, .context = 1,
                                                      .stream = 1 + random_below(STREAMS),
                                                      .stack = launched});
        } else if (choice == 1 && ended < launched) {
            write_simulated_events(writer, &programs[ended], ended + 1, 0);
            RELEASE(programs[ended].steps);
            ended++;
        } else if (choice == 2 && stacks < launched) {
            put_stack(writer, ++stacks);
        }
        if (one_in(2))
            assert_int_equal(rt_writer_flush(writer), RT_OK);
    }
    assert_int_equal(rt_writer_close(writer), RT_OK);
}

/* Each kernel loads from one buffer and stores to another, or does what its name says there. */
enum kernel_kind {
    COPIES = 1,
    GATHERS, /* What it loads decides its events. */
    RACES,
    CACHES, /* Its load is non-coherent, and follows its store. */
    SWAPS,  /* Only at times does its load feed the compare-and-swap. */
};

static void put_site(struct rt_writer *writer, uint64_t kernel, uint64_t key) {
    uint64_t frame = 2 * kernel + key;
    struct rt_site site = {kernel,
                           key,
                           key ? RT_OP_STORE : RT_OP_LOAD,
                           RT_SPACE_GLOBAL,
                           .frame = frame,
                           .pointer = kernel == SWAPS ? 0 : key + 1};
    site.flags = kernel == GATHERS && !key ? RT_SITE_DECIDING : 0;
    site.flags |= kernel == CACHES && !key ? RT_SITE_NON_COHERENT : 0;
    site.operation = kernel == SWAPS && key ? RT_OP_COMPARE_AND_SWAP : site.operation;
    site.scope = kernel == SWAPS && key ? RT_SCOPE_DEVICE : RT_SCOPE_WEAK;
    uint64_t line = kernel == CACHES ? 0 : frame;
    write_simulated_record(
        writer, (struct rt_record){RT_RECORD_FRAME, .frame = {frame, 0, "f", "job.cu", line}});
    write_simulated_record(writer, (struct rt_record){RT_RECORD_SITE, .site = site});
}

static void put_kernels(struct rt_writer *writer) {
    write_simulated_record(writer,
                           (struct rt_record){RT_RECORD_PROCESS, .process.kinds = UINT64_MAX});
    for (uint64_t kernel = COPIES; kernel <= SWAPS; kernel++) {
        put_site(writer, kernel, 0);
        put_site(writer, kernel, 1);
        write_simulated_record(writer,
                               (struct rt_record){RT_RECORD_KERNEL, .kernel = {kernel, "k"}});
    }
}

static uint64_t buffer_at(uint64_t index) {
    return PROGRAM_GLOBAL_BASE + index * 2 * BUFFER_BYTES;
}

static void put_block(struct rt_writer *writer, struct rt_launch launch, uint32_t block,
                      const uint64_t buffers[2]) {
    static struct encoder encoder;
    struct packets packets = {0};
    warp_start(&encoder, (uint32_t)launch.id, block, 0);
    for (uint32_t step = 0; step < 2; step++) {
        uint32_t key = launch.kernel == CACHES ? !step : step;
        uint64_t address = buffer_at(buffers[key]) + (launch.kernel == RACES ? 0 : 4 * block);
        uint8_t flags = key ? RT_ACCESS_WRITE : RT_ACCESS_READ;
        warp_access(&encoder, &packets, &(struct warp_access){key, 1, 0xf, flags, {address}});
    }
    warp_event(&encoder, &packets, &(struct warp_event){RT_EVENT_EXIT, 0, 1, .last = true});
    write_simulated_packets(writer, &packets, 0);
}

static void put_events(struct rt_writer *writer, struct rt_launch launch,
                       const uint64_t buffers[2]) {
    for (uint32_t block = 0; block < launch.grid[0]; block++) {
        put_block(writer, launch, block, buffers);
        if (!one_in(4))
            assert_int_equal(rt_writer_flush(writer), RT_OK);
    }
}

/* As the recorder keeps one: until its deciding memory is written. */
struct original {
    uint64_t id;
    uint64_t buffers[2];
};

static void put_launch(struct rt_writer *writer, uint64_t id, uint64_t stream,
                       struct original *original) {
    uint64_t buffers[] = {random_below(BUFFERS), random_below(BUFFERS)};
    struct rt_launch launch = {id,
                               one_in(5)   ? (one_in(2) ? SWAPS : RACES)
                               : one_in(4) ? COPIES
                                           : GATHERS,
                               1,
                               stream,
                               .grid = {2, 1, 1},
                               .block = {1, 1, 1}};
    if (launch.kernel == GATHERS && original->id && one_in(2)) {
        launch.original = original->id;
        launch.moves = 1;
    } else if (launch.kernel == GATHERS && buffers[0] != buffers[1]) {
        launch.flags = RT_LAUNCH_MAY_BE_ORIGINAL;
        *original = (struct original){id, {buffers[0], buffers[1]}};
    }
    launch.flags |= one_in(8) ? RT_LAUNCH_EARLY : 0;
    write_simulated_record(writer, (struct rt_record){RT_RECORD_LAUNCH, .launch = launch});
    if (launch.original) {
        buffers[1] = (original->buffers[0] + 1 + random_below(BUFFERS - 1)) % BUFFERS;
        struct rt_move move = {id, 2, buffer_at(buffers[1]) - buffer_at(original->buffers[1])};
        write_simulated_record(writer, (struct rt_record){RT_RECORD_MOVE, .move = move});
    } else {
        put_events(writer, launch, buffers);
    }
    original->id = buffers[1] == original->buffers[0] ? 0 : original->id;
}

/* One that may change what is known of the launches before it. */
static void put_other_call(struct rt_writer *writer, uint64_t stream, uint64_t last_launch) {
    uint64_t address = buffer_at(random_below(BUFFERS));
    const struct rt_record calls[] = {
        {RT_RECORD_TRANSFER, .transfer = {1, stream, .width = 4, .height = 1, .source = address}},
        {RT_RECORD_FREE, .free = {address}},
        {RT_RECORD_EVENT_RECORD, .event_use = {1, 1, stream}},
        {RT_RECORD_EVENT_WAIT, .event_use = {1, 1, stream}},
        {RT_RECORD_UNSEEN, .unseen = {RT_UNSEEN_WAIT + random_below(4), 1, stream}},
        {RT_RECORD_VALUE_WAIT, .value_wait = {1, stream, address, 4}},
        {RT_RECORD_HOST_ACCESS,
         .host_access = {address, 4, random_below(8), .launch = last_launch}},
        {RT_RECORD_HOST_ACCESS,
         .host_access = {address, 4, RT_HOST_CLOSED << random_below(3), .launch = last_launch}},
        {RT_RECORD_ALLOCATION, .allocation = {address, BUFFER_BYTES, RT_MEMORY_MANAGED}},
        {RT_RECORD_API_ERROR, .api_error = {.code = ILLEGAL_ADDRESS}},
    };
    write_simulated_record(writer, calls[random_below(COUNT_OF(calls))]);
}

/* Mostly clean and in one stream, so that there is something to discard. */
static void write_job(const char *directory) {
    struct rt_writer *writer = begin_simulation(directory);
    put_kernels(writer);
    for (uint64_t stream = 1; stream <= STREAMS; stream++)
        write_simulated_record(
            writer,
            (struct rt_record){RT_RECORD_STREAM, .stream = {stream, RT_STREAM_NON_BLOCKING}});
    struct original original = {0};
    for (uint64_t step = 0, id = 0; step < STEPS; step++) {
        uint64_t stream = step > STEPS / 2 && one_in(4) ? 2 : 1;
        struct rt_allocation allocation = {buffer_at(step % BUFFERS), BUFFER_BYTES,
                                           RT_MEMORY_DEVICE,
                                           .flags = one_in(3) ? RT_ALLOCATION_BLANK : 0};
        if (step < BUFFERS || one_in(12))
            write_simulated_record(
                writer, (struct rt_record){RT_RECORD_ALLOCATION, .allocation = allocation});
        else if (one_in(4))
            write_simulated_record(
                writer, (struct rt_record){RT_RECORD_SYNC, .sync = {1, one_in(2) ? stream : 0}});
        else if (step > STEPS / 3 && one_in(4))
            put_other_call(writer, stream, id);
        else
            put_launch(writer, ++id, stream, &original);
    }
    if (one_in(4))
        write_simulated_record(writer,
                               (struct rt_record){RT_RECORD_FAILURE, .failure = {"no space"}});
    assert_int_equal(rt_writer_close(writer), RT_OK);
}

static struct rt_launch launch_of(uint64_t id, enum kernel_kind kernel) {
    return (struct rt_launch){id, kernel, 1, .grid = {2, 1, 1}, .block = {1, 1, 1}};
}

static void put_awaited(struct rt_writer *writer, struct rt_launch launch) {
    write_simulated_record(writer, (struct rt_record){RT_RECORD_LAUNCH, .launch = launch});
    if (launch.graph.launch)
        write_simulated_record(
            writer, (struct rt_record){RT_RECORD_GRAPH_LAUNCH, .graph_launch = {1, 1, 1}});
    write_simulated_record(writer, (struct rt_record){RT_RECORD_SYNC});
}

/* Clean launches in chunks of their own, during which earlier ones can be discarded. */
static void put_filler(struct rt_writer *writer, uint64_t first_id) {
    for (uint64_t id = first_id; id < first_id + LAUNCHES; id++) {
        assert_int_equal(rt_writer_flush(writer), RT_OK);
        put_awaited(writer, launch_of(id, COPIES));
        put_events(writer, launch_of(id, COPIES), (const uint64_t[]){6, 7});
    }
    assert_int_equal(rt_writer_flush(writer), RT_OK);
}

/* Until the first launch is whole, it may have written what the second reads. */
static void write_trailing_block(const char *directory) {
    struct rt_writer *writer = begin_simulation(directory);
    put_kernels(writer);
    write_simulated_record(
        writer, (struct rt_record){RT_RECORD_ALLOCATION,
                                   .allocation = {buffer_at(0), buffer_at(6) - buffer_at(0),
                                                  RT_MEMORY_DEVICE, .flags = RT_ALLOCATION_BLANK}});
    write_simulated_record(
        writer, (struct rt_record){
                    RT_RECORD_ALLOCATION,
                    .allocation = {buffer_at(6), buffer_at(8) - buffer_at(6), RT_MEMORY_DEVICE}});
    put_awaited(writer, launch_of(1, COPIES));
    put_block(writer, launch_of(1, COPIES), 0, (const uint64_t[]){6, 1});
    assert_int_equal(rt_writer_flush(writer), RT_OK);
    put_awaited(writer, launch_of(2, COPIES));
    put_events(writer, launch_of(2, COPIES), (const uint64_t[]){2, 3});
    put_filler(writer, 3);
    put_block(writer, launch_of(1, COPIES), 1, (const uint64_t[]){6, 1});
    assert_int_equal(rt_writer_close(writer), RT_OK);
}

/* A graph runs a kernel, and only a later launch shows that it is a library's. */
static void write_late_owner(const char *directory) {
    struct rt_writer *writer = begin_simulation(directory);
    put_kernels(writer);
    write_simulated_record(
        writer,
        (struct rt_record){RT_RECORD_FRAME, .frame = {LATE_STACK, .module = "libcufft.so"}});
    write_simulated_record(writer,
                           (struct rt_record){RT_RECORD_STACK, .stack = {LATE_STACK, LATE_STACK}});
    struct rt_launch launches[] = {launch_of(1, CACHES), launch_of(LAUNCHES + 2, CACHES)};
    launches[0].graph = (struct rt_graph_place){1, 1};
    launches[1].stack = LATE_STACK;
    const uint64_t buffers[] = {0, random_below(2)};
    for (size_t i = 0; i < COUNT_OF(launches); i++) {
        put_awaited(writer, launches[i]);
        put_events(writer, launches[i], buffers);
        put_filler(writer, launches[i].id + 1);
    }
    assert_int_equal(rt_writer_close(writer), RT_OK);
}

static size_t other_ranks; /* That still run. */
static bool all_have_stacks;
static size_t partial_launches[2][2]; /* By whether they may be sending, and were checked. */

struct follower {
    const char *trace;
    struct prefixes prefixes;
    struct discarder discarder;
    struct cache *cache;
    size_t launches;     /* In its last round. */
    size_t early_rounds; /* That took a launch before its end. */
};

/* False if the part has no more than so many chunks. */
static bool analyze_prefix(struct follower *follower, size_t chunks) {
    struct rt_trace *trace = NULL;
    assert_int_equal(rt_trace_open(follower->trace, &trace), RT_OK);
    struct rt_part *part = &trace->parts[rt_is_run_part(trace->parts->name)];
    bool has_more = chunks + 1 < part->chunk_count;
    part->chunk_count = chunks;
    part->closed = false;
    update_prefixes(&follower->prefixes, trace, (double)chunks);
    if (one_in(2))
        update_prefixes(&follower->prefixes, trace, (double)chunks + 1);
    struct recording *recording = recording_so_far(trace, &follower->prefixes);
    for (size_t rank = 0; rank < other_ranks; rank++)
        add_problem(&recording->problems, format_text("rank %zu: cut short", rank));
    struct results *results = results_create(recording);
    run_analysis(results, &(struct analysis){1, follower->cache, .finds_spent = true});
    discard_spent_chunks(&follower->discarder, results, follower->cache);
    const struct process *process = results->recording->processes.items[0];
    FOR_EACH (launch, process->launches) {
        const struct launch_result *result = result_of(results, launch);
        assert_true(launch->frame || !all_have_stacks);
        if (result->gaps & GAP_INCOMPLETE)
            partial_launches[process->first_sending > 0][result->blocks_checked > 0]++;
    }
    assert_false(results->problems.has_unread_chunk);
    FOR_EACH (problem, results->problems.texts)
        assert_null(strstr(*problem, "no recorded launch"));
    follower->early_rounds += results->problems.texts.count > 1;
    follower->launches = process->launches.count;
    end_simulation(results);
    return has_more;
}

static char *database_of(const char *trace, struct cache *cache, size_t *size) {
    struct results *results = results_create(not_null(recording_open(trace)));
    run_analysis(results, &(struct analysis){1, cache});
    char *path = format_text("%s.db", trace);
    assert_true(store_results(results, &(struct output){path}));
    end_simulation(results);
    char *bytes = read_file(path, size);
    assert_int_equal(remove(path), 0);
    free(path);
    return bytes;
}

struct totals {
    size_t followed_launches, early_rounds, discarded_chunks;
};

static void follow(const char *trace, struct totals *totals) {
    char *cache_path = format_text("%s.resume", trace);
    size_t sizes[2];
    char *plain = database_of(trace, NULL, &sizes[0]);
    struct follower follower = {trace, .cache = cache_open(cache_path)};
    for (size_t chunks = 1; analyze_prefix(&follower, chunks); chunks++)
        continue;
    totals->followed_launches += follower.launches;
    totals->early_rounds += follower.early_rounds;
    totals->discarded_chunks += follower.discarder.discarded.count;
    prefixes_release(&follower.prefixes);
    map_release(&follower.discarder.discarded);
    assert_true(cache_close(follower.cache));
    struct cache *cache = cache_take_over(cache_path);
    char *followed = database_of(trace, cache, &sizes[1]);
    assert_true(cache_close(cache));
    assert_int_equal(sizes[0], sizes[1]);
    assert_int_equal(memcmp(plain, followed, sizes[0]), 0);
    assert_int_equal(remove(cache_path), 0);
    free(plain);
    free(followed);
    free(cache_path);
}

static struct totals follow_simulations(const char *directory, void (*write)(const char *)) {
    char *trace = format_text("%s/simulated.tape", directory);
    struct totals totals = {0};
    for (uint64_t seed = 1; seed <= seeds_or(SEEDS); seed++) {
        seed_random(seed);
        write(directory);
        follow(trace, &totals);
        assert_int_equal(rt_trace_remove(trace), RT_OK);
    }
    free(trace);
    return totals;
}

static void following_changes_no_row(void **directory) {
    all_have_stacks = true;
    struct totals totals = follow_simulations(*directory, write_run);
    all_have_stacks = false;
    assert_true(totals.followed_launches >= seeds_or(SEEDS) * (LAUNCHES - 1));
    assert_int_equal(totals.early_rounds, 0);
}

static void discarding_changes_no_row(void **directory) {
    assert_true(follow_simulations(*directory, write_job).discarded_chunks >= seeds_or(SEEDS));
}

static void a_partial_launch_is_noticed_among_many_ranks(void **directory) {
    other_ranks = MANY_RANKS;
    follow_simulations(*directory, write_trailing_block);
    assert_true(follow_simulations(*directory, write_job).discarded_chunks);
    other_ranks = 0;
}

static void a_partial_launch_is_checked_only_once_it_is_quiet(void **directory) {
    memset(partial_launches, 0, sizeof partial_launches);
    follow_simulations(*directory, write_trailing_block);
    assert_true(partial_launches[true][false] && partial_launches[false][true]);
    assert_int_equal(partial_launches[true][true], 0);
}

static void a_late_owner_changes_the_keys(void **directory) {
    assert_true(follow_simulations(*directory, write_late_owner).discarded_chunks);
}

static void traces_lose_chunks_and_no_row(void **traces) {
    struct totals totals = {0};
    seed_random(1);
    for (char **trace = *traces; *trace; trace++)
        follow(*trace, &totals);
    print_message("%zu chunks were discarded\n", totals.discarded_chunks);
    assert_true(totals.discarded_chunks);
}

struct kernel_use {
    const char *name;
    uint64_t launches, blocks;
    uint32_t mebibytes; /* Of each launch. */
    uint64_t events;
};

/* Only the sizes of the chunks count, so the launches need no packets. */
static void expect_costs(void **directory, const struct kernel_use uses[2], double run_seconds,
                         double analysis_seconds, const char *wanted) {
    struct rt_writer *writer = begin_simulation(*directory);
    VECTOR(struct rt_chunk) chunks = {0};
    for (uint64_t kernel = 0; kernel < 2; kernel++) {
        write_simulated_record(
            writer, (struct rt_record){RT_RECORD_KERNEL, .kernel = {kernel, uses[kernel].name}});
        for (uint64_t i = 0; i < uses[kernel].launches; i++) {
            uint32_t id = (uint32_t)chunks.count + 1;
            PUSH(chunks) =
                (struct rt_chunk){RT_CHUNK_PACKETS, uses[kernel].mebibytes << 20, 0, id, id};
            write_simulated_record(
                writer,
                (struct rt_record){RT_RECORD_LAUNCH,
                                   .launch = {id, kernel, .grid = {uses[kernel].blocks, 1, 1},
                                              .block = {1, 1, 1}}});
        }
    }
    struct results *results = analyze_simulation(*directory, writer, 1);
    struct rt_part *part = &results->recording->trace->parts[1];
    discard(part->chunks);
    part->chunks = chunks.items;
    part->chunk_count = chunks.count;
    FOR_EACH (launch, results->recording->processes.items[0]->launches)
        results->processes[0].launches[launch->index].warp_events = uses[launch->kernel->id].events;
    results->packet_seconds = analysis_seconds;
    char *text = NULL;
    FILE *out = open_text(&text);
    if (run_seconds > 0)
        explain_slow_run(out, results, run_seconds, analysis_seconds);
    else
        print_recorded(out, results->recording);
    fclose(out);
    assert_string_equal(text, wanted);
    free(text);
    end_simulation(results);
}

static void a_slow_run_names_a_kernel_and_an_option(void **directory) {
    const struct kernel_use uses[] = {{"_Z4stepv", 30, 4, 30, 1}, {"sort", 1, 800, 100, 270}};
    expect_costs(directory, uses, 0, 0,
                 "31 launches and 1000.0 MiB of events; 90% of the events are from step(), and "
                 "--launches-per-kernel 2 would record 2 of its 30 launches\n");
    expect_costs(
        directory, uses, 20, 1,
        "racetape: the run took 20 s and the analysis 1 s more; 90% of the events are from "
        "step(), and --launches-per-kernel 2 would record 2 of its 30 launches\n");
    expect_costs(
        directory, uses, 2, 30,
        "racetape: the run took 2 s and the analysis 30 s more; 90% of the events are from "
        "sort, and --sample-blocks 8 would record an eighth of its 800 blocks\n");
    expect_costs(directory, uses, 5, 1, "");
    expect_costs(directory, uses, 600, 1, ""); /* The program is slow by itself. */
    const struct kernel_use small[] = {{"a", 1, 1, 1, 1}, {"b\033", 1, 1, 3, 3}};
    expect_costs(directory, small, 0, 0,
                 "2 launches and 4.0 MiB of events; 75% of the events are from b\\x1b\n");
    expect_costs(
        directory, small, 1, 20,
        "racetape: the run took 1 s and the analysis 20 s more; 75% of the events are from "
        "b\\x1b, and --kernel-name-exclude can leave it out\n");
}

int main(int argc, char **argv) {
    const struct CMUnitTest of_traces[] = {
        cmocka_unit_test_prestate(traces_lose_chunks_and_no_row, (void *)(argv + 1))};
    if (argc > 1)
        return cmocka_run_group_tests(of_traces, NULL, NULL);
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(following_changes_no_row),
        TEST_IN_DIRECTORY(discarding_changes_no_row),
        TEST_IN_DIRECTORY(a_partial_launch_is_checked_only_once_it_is_quiet),
        TEST_IN_DIRECTORY(a_late_owner_changes_the_keys),
        TEST_IN_DIRECTORY(a_partial_launch_is_noticed_among_many_ranks),
        TEST_IN_DIRECTORY(a_slow_run_names_a_kernel_and_an_option),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
