#include "tests/support/simulated_trace.h"

#include "analyzer/pipeline/analysis.h"
#include "racetape/events.h"
#include "tests/support/unit.h"

#include <sys/stat.h>

void write_simulated_record(struct rt_writer *writer, struct rt_record record) {
    assert_int_equal(rt_write_record(writer, &record), RT_OK);
}

void write_simulated_kernel(struct rt_writer *writer, const struct program *program,
                            struct rt_launch launch) {
    uint64_t id = launch.id;
    for (uint64_t key = 0; key < PROGRAM_SITES; key++) {
        const struct program_site *site = &program->sites[key];
        uint64_t frame = id * PROGRAM_SITES + key;
        write_simulated_record(
            writer,
            (struct rt_record){RT_RECORD_FRAME, .frame = {frame, 0, "simulated", "random.cu",
                                                          site->line, .offset = key}});
        write_simulated_record(
            writer,
            (struct rt_record){RT_RECORD_SITE, .site = {id, key, site->operation, RT_SPACE_GENERIC,
                                                        site->scope, frame, site->site_flags,
                                                        site->value, .pointer = site->pointer}});
    }
    write_simulated_record(
        writer, (struct rt_record){RT_RECORD_KERNEL,
                                   .kernel = {id, "simulated", .unrecorded = program->unrecorded}});
    launch = (struct rt_launch){id,
                                id,
                                launch.context,
                                launch.stream,
                                launch.stack,
                                launch.flags,
                                {program->blocks, 1, 1},
                                {program->threads, 1, 1},
                                {program->cluster, 1, 1},
                                launch.graph};
    write_simulated_record(writer, (struct rt_record){RT_RECORD_LAUNCH, .launch = launch});
}

void write_simulated_packets(struct rt_writer *writer, struct packets *packets,
                             uint32_t loss_odds) {
    struct rt_cursor cursor = cursor_of(packets);
    for (struct rt_packet packet; rt_next_packet(&cursor, &packet) == RT_OK;)
        if (!loss_odds || !one_in(loss_odds))
            assert_int_equal(rt_write_packets(writer, packet.words, packet.word_count), RT_OK);
    RELEASE(packets->words);
}

void write_simulated_events(struct rt_writer *writer, const struct program *program, uint32_t id,
                            uint32_t loss_odds) {
    static struct encoder encoders[PROGRAM_BLOCKS][PROGRAM_WARPS];
    for (uint32_t block = 0; block < PROGRAM_BLOCKS; block++)
        for (uint32_t warp = 0; warp < PROGRAM_WARPS; warp++)
            warp_start(&encoders[block][warp], id, block, warp);
    struct packets packets = {0};
    FOR_EACH (step, program->steps) {
        if (step->kind == STEP_ACCESS && !step->is_implied)
            warp_access(&encoders[step->block][step->warp], &packets, &step->access);
        else if (step->kind == STEP_EVENT)
            warp_event(&encoders[step->block][step->warp], &packets, &step->event);
    }
    write_simulated_packets(writer, &packets, loss_odds);
}

static char *path_in(const char *directory) {
    return format_text("%s/simulated.tape", directory);
}

struct rt_writer *begin_simulation(const char *directory) {
    char *path = path_in(directory);
    assert_int_equal(mkdir(path, 0777), 0);
    struct rt_writer *writer = NULL;
    assert_int_equal(rt_writer_open(path, RT_RUN_PART, 1, &writer), RT_OK);
    write_simulated_record(writer, (struct rt_record){RT_RECORD_EXIT, .exit.parts = 1});
    assert_int_equal(rt_writer_close(writer), RT_OK);
    assert_int_equal(rt_writer_open(path, "simulation", 2, &writer), RT_OK);
    write_simulated_record(writer,
                           (struct rt_record){RT_RECORD_PROCESS, .process.kinds = UINT32_MAX});
    free(path);
    return writer;
}

struct results *analyze_simulation(const char *directory, struct rt_writer *writer,
                                   unsigned threads) {
    char *path = path_in(directory);
    assert_int_equal(rt_writer_close(writer), RT_OK);
    struct results *results = results_create(not_null(recording_open(path)));
    run_analysis(results, &(struct analysis){threads});
    assert_int_equal(rt_trace_remove(path), RT_OK);
    free(path);
    return results;
}

void end_simulation(struct results *results) {
    struct recording *recording = (struct recording *)results->recording;
    results_free(results);
    recording_close(recording);
}

struct results *simulate_and_analyze(const char *directory, const struct program *programs,
                                     size_t count, uint32_t loss_odds, unsigned threads) {
    struct rt_writer *writer = begin_simulation(directory);
    for (uint32_t i = 0; i < count; i++) {
        write_simulated_kernel(writer, &programs[i], (struct rt_launch){i + 1});
        write_simulated_events(writer, &programs[i], i + 1, loss_odds);
    }
    return analyze_simulation(directory, writer, threads);
}
