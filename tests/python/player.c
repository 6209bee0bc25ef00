/* A library for Python, which stands in for a framework and its driver. It replays a sample through
 * the recorder's output, call by call, and each call gets the stack and section that it is made in.
 * So its traces are simulated. */
#include "recorder/config/settings.h"
#include "recorder/host/sections.h"
#include "recorder/output/output.h"
#include "recorder/output/stacks.h"
#include "support/system.h"
#include "support/vector.h"
#include "tests/support/must.h"

#include "racetape/events.h"
#include "racetape/reader.h"

#include <semaphore.h>

#define EXPORT(declaration)                                                                        \
    __attribute__((visibility("default"))) declaration;                                            \
    declaration

enum {
    FIRST_FRAME = 1 << 24, /* Of the sample's, so that the recorder's own lie below. */
    MAX_PACKET_WORDS = 1024,
};

static VECTOR(struct rt_record) calls;
static VECTOR(struct rt_packet) packets;
static size_t next_call;
static uint64_t launch_offset, last_launch;

static void take_record(struct rt_record record, bool keeps_lines) {
    if (record.kind == RT_RECORD_FRAME) {
        record.frame.id += FIRST_FRAME;
        record.frame.caller += record.frame.caller ? FIRST_FRAME : 0;
        if (!keeps_lines)
            record.frame.file = record.frame.text = NULL;
    } else if (record.kind == RT_RECORD_SITE) {
        record.site.frame += FIRST_FRAME;
    }
    if (record.kind == RT_RECORD_PROCESS)
        output_process(record.process);
    else if (record.kind >= RT_RECORD_LAUNCH && record.kind <= RT_RECORD_UNSEEN)
        must(TRY_PUSH(calls, record) ? RT_OK : RT_SYSTEM);
    else if (record.kind != RT_RECORD_STACK && record.kind != RT_RECORD_EXCERPT)
        output_record(&record);
}

/* The chunks are kept, since the calls and packets point into them. */
static void load(const struct rt_trace *trace, const struct rt_chunk *chunk, bool keeps_lines) {
    uint8_t *content = malloc(chunk->size + (size_t)1);
    must(content ? rt_read_chunk(trace, trace->parts, chunk, content) : RT_SYSTEM);
    struct rt_cursor cursor = {content, content + chunk->size};
    struct rt_record record;
    struct rt_packet packet;
    while (chunk->kind == RT_CHUNK_RECORDS && rt_next_record(&cursor, &record) == RT_OK)
        take_record(record, keeps_lines);
    while (chunk->kind == RT_CHUNK_PACKETS && rt_next_packet(&cursor, &packet) == RT_OK)
        must(TRY_PUSH(packets, packet) ? RT_OK : RT_SYSTEM);
}

EXPORT(void begin(const char *sample, bool keeps_lines)) {
    struct rt_trace *trace = NULL;
    must(output_open(getenv(TRACE_VARIABLE)) && stacks_start() ? rt_trace_open(sample, &trace)
                                                               : RT_SYSTEM);
    sections_start();
    for (size_t i = 0; i < trace->parts->chunk_count; i++)
        load(trace, &trace->parts->chunks[i], keeps_lines);
    rt_trace_close(trace);
}

static void write_packets(void) {
    FOR_EACH (packet, packets) {
        uint64_t words[MAX_PACKET_WORDS];
        memcpy(words, packet->words, packet->word_count * sizeof *words);
        words[0] += rt_pack(launch_offset, RT_PACKET_LAUNCH);
        output_packets(words, packet->word_count);
    }
}

static bool play_call(struct rt_record record) {
    if (record.kind == RT_RECORD_LAUNCH) {
        last_launch = record.launch.id += launch_offset;
        record.launch.stack = capture_stack();
        record.launch.section = current_section();
    } else if (record.kind == RT_RECORD_TRANSFER) {
        record.transfer.stack = capture_stack();
    } else if (record.kind == RT_RECORD_ALLOCATION) {
        record.allocation.stack = capture_stack();
    } else if (record.kind == RT_RECORD_FREE) {
        record.free.stack = record.free.stack ? capture_stack() : 0;
    }
    output_record(&record);
    return record.kind == RT_RECORD_LAUNCH;
}

/* Plays the calls up to the next launch. */
EXPORT(void launch(void)) {
    while (next_call < calls.count && !play_call(calls.items[next_call++]))
        continue;
}

/* Plays the rest, and then the sample begins anew. */
EXPORT(void finish(void)) {
    while (next_call < calls.count)
        play_call(calls.items[next_call++]);
    write_packets();
    output_record(&(struct rt_record){RT_RECORD_SYNC});
    launch_offset = last_launch;
    next_call = 0;
}

EXPORT(void end(void)) {
    stacks_finish();
    output_close();
}

EXPORT(uint64_t capture(void)) {
    return capture_stack();
}

/* In seconds for each. */
EXPORT(double time_captures(unsigned count)) {
    double start = seconds_now();
    for (unsigned i = 0; i < count; i++)
        capture_stack();
    return (seconds_now() - start) / count;
}

static struct job {
    sem_t given, done;
    void (*run)(void);
} job;

static void *serve(void *unused) {
    pthread_setname_np(pthread_self(), "pt_autograd_0");
    while (sem_wait(&job.given) == 0) {
        job.run();
        sem_post(&job.done);
    }
    return unused;
}

/* Waits while a lasting thread with the name of autograd's runs it. */
EXPORT(void on_autograd_thread(void (*run)(void))) {
    pthread_t thread;
    if (!job.run) {
        sem_init(&job.given, 0, 0);
        sem_init(&job.done, 0, 0);
        must(start_thread_without_signals(&thread, serve, NULL) ? RT_SYSTEM : RT_OK);
    }
    job.run = run;
    sem_post(&job.given);
    sem_wait(&job.done);
}
