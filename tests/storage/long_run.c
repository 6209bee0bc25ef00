#include "tests/storage/long_run.h"

#include "tests/support/part_reader.h"
#include "tests/support/unit.h"

#include <xxhash.h>

enum {
    LEAD = 40, /* Launches by which the host is ahead. */
    PACKETS = 3,
    WORDS = 100,
    KERNELS = 50,
    LIFE = 100, /* Launch N allocates at N, and frees what launch N - LIFE allocated. */
};

struct reading {
    struct kept_run kept;
    uint64_t last_launch, packets;
    uint64_t kernels;
    uint64_t live, live_sum;
};

static uint64_t word_of(uint64_t launch, uint64_t sequence, uint64_t index) {
    return XXH3_64bits((uint64_t[]){launch, sequence, index}, 3 * sizeof launch) >> 1;
}

static uint64_t kernel_of(uint64_t launch) {
    return launch / 10 < KERNELS ? launch / 10 : launch % KERNELS;
}

static enum rt_status write_calls(struct rt_writer *writer, uint64_t id, bool is_omitted) {
    struct rt_launch launch = {id, kernel_of(id), .omission = is_omitted};
    if (id == 1 || (id % 10 == 0 && id / 10 < KERNELS))
        rt_write_record(writer,
                        &(struct rt_record){RT_RECORD_KERNEL, .kernel = {launch.kernel, "k"}});
    rt_write_record(writer, &(struct rt_record){RT_RECORD_ALLOCATION, .allocation = {id, 1}});
    if (id > LIFE)
        rt_write_record(writer, &(struct rt_record){RT_RECORD_FREE, .free = {id - LIFE}});
    rt_write_record(writer, &(struct rt_record){RT_RECORD_SYNC, .sync = {1, word_of(id, 0, 0)}});
    return rt_write_record(writer, &(struct rt_record){RT_RECORD_LAUNCH, .launch = launch});
}

static enum rt_status write_packets(struct rt_writer *writer, uint64_t launch) {
    uint64_t words[PACKETS * WORDS];
    for (uint64_t i = 0; i < (uint64_t)PACKETS * WORDS; i++)
        words[i] = word_of(launch, i / WORDS, i % WORDS);
    for (uint64_t i = 0; i < PACKETS; i++) {
        words[i * WORDS] = rt_pack(launch, RT_PACKET_LAUNCH) | rt_pack(WORDS, RT_PACKET_WORDS);
        words[i * WORDS + 1] = rt_pack(i, RT_PACKET_SEQUENCE);
    }
    return rt_write_packets(writer, words, (size_t)PACKETS * WORDS);
}

void *write_long_run(void *argument) {
    struct long_run *run = argument;
    struct rt_writer *writer = NULL;
    enum rt_status status = rt_writer_open_limited(run->trace, run->part, 2, run->limit, &writer);
    if (status == RT_OK) {
        rt_write_record(writer, &(struct rt_record){RT_RECORD_PROCESS, .process = {1, "long"}});
        rt_writer_flush(writer);
    }
    for (uint64_t id = 1; id <= run->launches + LEAD && status == RT_OK; id++) {
        if (id <= run->launches)
            status = write_calls(writer, id, run->omits_launches && id > 1);
        if (id > LEAD && !run->omits_launches)
            status = write_packets(writer, id - LEAD);
    }
    enum rt_status closing = rt_writer_close(writer);
    run->status = status == RT_OK ? closing : status;
    return NULL;
}

static void read_launch(struct reading *reading, const struct rt_launch *launch) {
    uint64_t live = launch->id < LIFE ? launch->id : LIFE;
    assert_int_equal(launch->id, reading->last_launch + 1);
    assert_true(reading->kernels >> launch->kernel & 1);
    assert_int_equal(reading->live, live);
    assert_int_equal(reading->live_sum, live * launch->id - live * (live - 1) / 2);
    reading->last_launch = launch->id;
    reading->kept.launch_records++;
}

static void read_record(void *context, const struct rt_record *record) {
    struct reading *reading = context;
    struct kept_run *kept = &reading->kept;
    assert_false(kept->has_stopped);
    kept->has_process |= record->kind == RT_RECORD_PROCESS;
    if (record->kind == RT_RECORD_KERNEL) {
        reading->kernels |= UINT64_C(1) << record->kernel.id;
    } else if (record->kind == RT_RECORD_ALLOCATION) {
        reading->live++;
        reading->live_sum += record->allocation.address;
    } else if (record->kind == RT_RECORD_FREE) {
        reading->live--;
        reading->live_sum -= record->free.address;
    } else if (record->kind == RT_RECORD_LAUNCH) {
        read_launch(reading, &record->launch);
    } else if (record->kind == RT_RECORD_LIMIT && record->limit.kind == RT_LIMIT_DROPPED) {
        assert_int_equal(reading->last_launch + kept->last_dropped, 0);
        reading->last_launch = kept->last_whole = kept->last_dropped = record->limit.launch;
    } else if (record->kind == RT_RECORD_LIMIT) {
        kept->has_stopped = true;
    }
}

static void read_packet(void *context, const struct rt_packet *packet) {
    struct reading *reading = context;
    if (packet->launch <= reading->kept.last_dropped)
        return;
    assert_true(packet->launch <= reading->last_launch);
    assert_int_equal(packet->launch, reading->kept.last_whole + 1);
    assert_int_equal(packet->sequence, reading->packets++ % PACKETS);
    assert_int_equal(packet->words[WORDS - 1],
                     word_of(packet->launch, packet->sequence, WORDS - 1));
    reading->kept.last_whole += packet->sequence == PACKETS - 1;
}

struct kept_run read_long_run(const struct rt_trace *trace, const struct rt_part *part) {
    struct reading reading = {0};
    reading.kept.is_readable =
        read_part(trace, part, (struct part_visitor){read_record, read_packet, &reading});
    return reading.kept;
}
