/* edit_trace FROM TO EDIT VALUE: simulates, from a sample with one process, a trace that another
 * option of the recorder, or another program, would have given. The edits are listed in `choose`.
 */
#include "analyzer/base/memory.h"
#include "format/container.h"
#include "format/files.h"
#include "racetape/events.h"
#include "racetape/reader.h"
#include "racetape/writer.h"
#include "support/message.h"
#include "support/paths.h"
#include "support/system.h"
#include "tests/support/must.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_LAUNCHES = 1024,
    MAX_PACKET_WORDS = 1024,
    PAUSE_MICROSECONDS = 20000,
};

struct edits {
    uint64_t omit, step, space, stop, drop, stall, heat, repeat, trickle, shift, blocks, status;
    uint64_t version, lose;
    const char *command, *kernel, *instances, *source, *module, *test, *file;
};

static struct edits edits;
static VECTOR(void *) contents;
static VECTOR(struct rt_record) records;
static VECTOR(struct rt_packet) packets;
static struct rt_writer *writer;
static uint64_t launch_count;
static bool is_sampled[MAX_LAUNCHES];

static void put(struct rt_record record) {
    if (record.kind != edits.lose)
        must(rt_write_record(writer, &record));
}

static void reword(struct rt_record *record) {
    if (record->kind == RT_RECORD_KERNEL && edits.kernel)
        record->kernel.name = edits.kernel;
    if (record->kind == RT_RECORD_KERNEL && edits.instances)
        record->kernel.name = PUSH(contents) =
            format_text("void %s<%d>(int)", edits.instances, (int)record->kernel.id);
    if (record->kind == RT_RECORD_LAUNCH && edits.blocks)
        record->launch.grid[0] = edits.blocks;
    if (record->kind == RT_RECORD_FRAME && edits.module) {
        record->frame.module = edits.module;
        record->frame.line = 0;
    }
    if (record->kind != RT_RECORD_FRAME || !record->frame.line)
        return;
    record->frame.line += edits.shift;
    if (edits.source && !is_system_source(record->frame.file))
        record->frame.file = record->frame.text = edits.source;
    if (edits.file && !is_system_source(record->frame.file))
        record->frame.file = edits.file;
}

static void load(const struct rt_trace *trace, const struct rt_part *part) {
    for (const struct rt_chunk *chunk = part->chunks; chunk < part->chunks + part->chunk_count;
         chunk++) {
        uint8_t *content = PUSH(contents) = zeroed(chunk->size, 1);
        must(rt_read_chunk(trace, part, chunk, content));
        struct rt_cursor cursor = {content, content + chunk->size};
        struct rt_record record;
        struct rt_packet packet;
        while (chunk->kind == RT_CHUNK_RECORDS && rt_next_record(&cursor, &record) == RT_OK) {
            reword(&record);
            PUSH(records) = record;
            launch_count += record.kind == RT_RECORD_LAUNCH;
        }
        while (chunk->kind == RT_CHUNK_PACKETS && rt_next_packet(&cursor, &packet) == RT_OK)
            PUSH(packets) = packet;
    }
}

static bool is_predicted(uint64_t launch) {
    FOR_EACH (packet, packets)
        if (packet->launch == launch && packet->kind > RT_PACKET_LOG)
            return true;
    return false;
}

static void put_launch(struct rt_launch launch, uint64_t round) {
    bool has_clusters = launch.cluster[0] > 1 || launch.cluster[1] > 1 || launch.cluster[2] > 1;
    is_sampled[launch.id % MAX_LAUNCHES] = !has_clusters && !is_predicted(launch.id);
    launch.block_step = is_sampled[launch.id % MAX_LAUNCHES] ? edits.step : 0;
    launch.omission = launch.id == edits.omit ? RT_OMITTED_BY_NAME : RT_RECORDED;
    launch.only_space = edits.space;
    launch.section = edits.test ? 1 : launch.section;
    launch.id += round * launch_count;
    put((struct rt_record){RT_RECORD_LAUNCH, .launch = launch});
}

static bool is_kept(const struct rt_packet *packet) {
    if (edits.blocks && packet->block >= edits.blocks)
        return false;
    if (packet->launch == edits.omit || (edits.stop && packet->launch > edits.stop))
        return false;
    if (packet->launch == edits.stop || packet->launch == edits.stall ||
        packet->launch == edits.drop)
        return packet->warp % 2;
    return !is_sampled[packet->launch % MAX_LAUNCHES] || rt_is_sampled(packet->block, edits.step);
}

static void put_packets(uint64_t round) {
    uint64_t sequences[MAX_LAUNCHES] = {0};
    FOR_EACH (packet, packets) {
        if (!is_kept(packet))
            continue;
        uint64_t words[MAX_PACKET_WORDS];
        memcpy(words, packet->words, packet->word_count * sizeof *words);
        words[0] += round * launch_count;
        if (packet->kind != RT_PACKET_TOKENS)
            words[1] = (words[1] & ~rt_pack(UINT64_MAX, RT_PACKET_SEQUENCE)) |
                       rt_pack(sequences[packet->launch % MAX_LAUNCHES]++, RT_PACKET_SEQUENCE);
        must(rt_write_packets(writer, words, packet->word_count));
    }
}

/* In block 0, warp 0 and half of warp 2 wait at the first barrier. */
static void put_stall(void) {
    put((struct rt_record){RT_RECORD_STALL, .stall = {edits.stall, RT_STALL_TIMEOUT}});
    FOR_EACH (record, records) {
        if (record->kind != RT_RECORD_SITE || record->site.operation != RT_OP_BARRIER)
            continue;
        put((struct rt_record){RT_RECORD_WAITER,
                               .waiter = {edits.stall, 0, 2, 0xffff, record->site.key}});
        put((struct rt_record){RT_RECORD_WAITER,
                               .waiter = {edits.stall, 0, 0, UINT32_MAX, record->site.key}});
        return;
    }
}

/* The launches once more, with their memory still allocated. */
static void put_round(uint64_t round) {
    put((struct rt_record){RT_RECORD_SYNC, .sync = {0}});
    FOR_EACH (record, records)
        if (record->kind == RT_RECORD_LAUNCH)
            put_launch(record->launch, round);
    put_packets(round);
    if (edits.trickle) {
        must(rt_writer_flush(writer));
        sleep_microseconds(PAUSE_MICROSECONDS);
    }
}

static void put_process(void) {
    uint64_t rounds = edits.repeat + edits.trickle;
    bool is_stopped = false;
    if (edits.test)
        put((struct rt_record){RT_RECORD_SECTION, .section = {1, 0, RT_SECTION_TEST, edits.test}});
    FOR_EACH (record, records) {
        if (record->kind == RT_RECORD_LAUNCH && record->launch.id == edits.drop + 1 && edits.drop)
            put((struct rt_record){RT_RECORD_LIMIT, .limit = {RT_LIMIT_DROPPED, edits.drop}});
        if (record->kind == RT_RECORD_LAUNCH && !is_stopped)
            put_launch(record->launch, 0);
        else if (record->kind == RT_RECORD_FRAME || record->kind == RT_RECORD_STACK ||
                 (!is_stopped && !(rounds && record->kind == RT_RECORD_FREE)))
            put(*record);
        is_stopped |= record->kind == RT_RECORD_LAUNCH && record->launch.id == edits.stop;
    }
    put_packets(0);
    for (uint64_t round = 1; round < rounds; round++)
        put_round(round);
    if (edits.stall)
        put_stall();
    if (edits.stop)
        put((struct rt_record){RT_RECORD_LIMIT, .limit = {RT_LIMIT_STOPPED}});
}

/* Each kernel takes as long as its id says, and all samples fall on one line. */
static void put_profile(void) {
    const char *file = "";
    FOR_EACH (record, records) {
        if (record->kind == RT_RECORD_FRAME && record->frame.line == edits.heat)
            file = record->frame.file;
        if (record->kind != RT_RECORD_KERNEL)
            continue;
        put((struct rt_record){RT_RECORD_TIMING,
                               .timing = {record->kernel.name, 1, record->kernel.id}});
        put((struct rt_record){RT_RECORD_SAMPLES,
                               .samples = {record->kernel.name, file, edits.heat, 70, 50, 10}});
    }
}

static void put_trace(const char *path, const char *edit) {
    struct rt_writer *run = NULL;
    must(mkdir(path, 0777) == 0 ? rt_writer_open(path, RT_RUN_PART, 1, &run) : RT_SYSTEM);
    writer = run;
    put((struct rt_record){RT_RECORD_RUN, .run = {edits.command ? edits.command : "simulated",
                                                  PACKAGE_VERSION, edit}});
    if (edits.heat)
        put_profile();
    must(rt_writer_flush(run));
    must(rt_writer_open(path, "simulation", 1, &writer));
    put_process();
    must(rt_writer_close(writer));
    writer = run;
    put((struct rt_record){RT_RECORD_EXIT, .exit = {edits.status, 0, 1}});
    must(rt_writer_close(run));
}

static void put_version(const char *trace) {
    struct segment_header header = rt_make_segment_header((uint32_t)edits.version, 0);
    char *path = not_null(rt_segment_path(trace, RT_RUN_PART, 0));
    FILE *file = fopen(path, "r+");
    must(file && fwrite(&header, sizeof header, 1, file) && fclose(file) == 0 ? RT_OK : RT_SYSTEM);
    free(path);
}

static bool choose(const char *edit, const char *value) {
    const struct {
        const char *name;
        uint64_t *number;
        const char **text;
    } known[] = {
        {"omit", &edits.omit},                   /* That launch is left out. */
        {"step", &edits.step},                   /* One block in so many is kept. */
        {"space", &edits.space},                 /* Launches have only that space. */
        {"stop", &edits.stop},                   /* The size limit is reached within that launch. */
        {"drop", &edits.drop},                   /* The launches up to it are given up. */
        {"stall", &edits.stall},                 /* It hangs. */
        {"heat", &edits.heat},                   /* A profile has its samples on that line. */
        {"repeat", &edits.repeat},               /* All launches run so many times. */
        {"trickle", &edits.trickle},             /* Likewise, with pauses. */
        {"shift", &edits.shift},                 /* All source lines move down. */
        {"blocks", &edits.blocks},               /* Grids have only so many. */
        {"status", &edits.status},               /* The program exits with it. */
        {"lose", &edits.lose},                   /* All records of this kind. */
        {"version", &edits.version},             /* Of the format. */
        {"command", .text = &edits.command},     /* Of the run. */
        {"kernel", .text = &edits.kernel},       /* Every kernel's name. */
        {"source", .text = &edits.source},       /* Every path and line. */
        {"file", .text = &edits.file},           /* Only every path. */
        {"module", .text = &edits.module},       /* All is its closed code. */
        {"test", .text = &edits.test},           /* All launches are its own. */
        {"instances", .text = &edits.instances}, /* Of that template. */
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strcmp(edit, known[i].name) != 0)
            continue;
        if (known[i].text)
            *known[i].text = value;
        else
            *known[i].number = strtoull(value, NULL, 10);
        return true;
    }
    return false;
}

int main(int argc, char **argv) {
    if (argc != 5 || !choose(argv[3], argv[4]))
        return 2;
    struct rt_trace *trace = NULL;
    must(rt_trace_open(argv[1], &trace));
    for (size_t i = 0; i < trace->part_count; i++)
        if (!rt_is_run_part(trace->parts[i].name))
            load(trace, &trace->parts[i]);
    rt_trace_close(trace);
    put_trace(argv[2], argv[3]);
    if (edits.version)
        put_version(argv[2]);
    return 0;
}
