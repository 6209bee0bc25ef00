/* Simulated runs, analyzed after each chunk as a follower would, and what is said of their cost. */
#include "analyzer/base/text_stream.h"
#include "analyzer/database/store.h"
#include "analyzer/pipeline/analysis.h"
#include "analyzer/pipeline/costs.h"
#include "tests/support/files.h"
#include "tests/support/simulated_trace.h"
#include "tests/support/unit.h"

enum {
    LAUNCHES = 6,
    STREAMS = 2,
    SEEDS = 10,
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

/* Its launches have ended and have their stacks. Returns how many they are. */
static size_t analyze_prefix(const char *path, size_t chunks, struct prefixes *prefixes,
                             struct cache *cache) {
    struct rt_trace *trace = NULL;
    assert_int_equal(rt_trace_open(path, &trace), RT_OK);
    trace->parts[1].chunk_count = chunks;
    trace->parts[1].closed = false;
    update_prefixes(prefixes, trace, (double)chunks);
    if (one_in(2))
        update_prefixes(prefixes, trace, (double)chunks + 1);
    struct results *results = results_create(recording_so_far(trace, prefixes));
    run_analysis(results, &(struct analysis){1, cache});
    const struct process *process = results->recording->processes.items[0];
    FOR_EACH (launch, process->launches) {
        assert_int_not_equal(launch->frame, 0);
        assert_int_equal(result_of(results, launch)->blocks_read, launch->layout.blocks);
    }
    assert_int_equal(results->problems.texts.count, 1); /* The part is not closed. */
    size_t count = process->launches.count;
    end_simulation(results);
    return count;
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

static size_t follow_run(const char *trace, const char *cache_path) {
    struct recording *whole = not_null(recording_open(trace));
    struct prefixes prefixes = {0};
    struct cache *cache = cache_open(cache_path);
    size_t launches = 0;
    for (size_t chunks = 1; chunks < whole->trace->parts[1].chunk_count; chunks++)
        launches = analyze_prefix(trace, chunks, &prefixes, cache);
    prefixes_release(&prefixes);
    recording_close(whole);
    assert_true(cache_close(cache));
    return launches;
}

static void following_changes_no_row(void **directory) {
    char *trace = format_text("%s/simulated.tape", (char *)*directory);
    char *cache_path = format_text("%s/cache", (char *)*directory);
    uint64_t seeds = seeds_or(SEEDS);
    size_t followed = 0;
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        seed_random(seed);
        write_run(*directory);
        followed += follow_run(trace, cache_path);
        struct cache *cache = cache_take_over(cache_path);
        size_t sizes[2];
        char *databases[] = {database_of(trace, NULL, &sizes[0]),
                             database_of(trace, cache, &sizes[1])};
        assert_true(cache_close(cache));
        assert_int_equal(sizes[0], sizes[1]);
        assert_int_equal(memcmp(databases[0], databases[1], sizes[0]), 0);
        free(databases[0]);
        free(databases[1]);
        assert_int_equal(rt_trace_remove(trace), RT_OK);
        assert_int_equal(remove(cache_path), 0);
    }
    assert_true(followed >= seeds * (LAUNCHES - 1));
    free(trace);
    free(cache_path);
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

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(following_changes_no_row),
        TEST_IN_DIRECTORY(a_slow_run_names_a_kernel_and_an_option),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
