#include "analyzer/reader/batches.h"

#include "analyzer/base/parallel.h"
#include "analyzer/base/reading.h"
#include "format/decode/sorter.h"
#include "support/bits.h"

#include <errno.h>

enum {
    BATCH_BYTES_PER_THREAD = 8 << 20,
    BATCHES_IN_HEAP = 8, /* What a pass makes of a batch can be several times as large. */
    PREFETCHED_PACKETS = 12,
    PREFETCHED_BYTES = 2048,
    SHORT_PACKET_WORDS = 64,
};

static bool is_wanted(const struct batch *batch, size_t index) {
    const struct rt_chunk *chunk = &batch->part->chunks[index];
    return chunk->kind == RT_CHUNK_PACKETS &&
           (ranges_overlap(&batch->launch_ids, launches_of_chunk(chunk)) ||
            (batch->also_wanted && batch->also_wanted[index]));
}

uint64_t batch_begin(struct batch *batch) {
    ranges_normalize(&batch->launch_ids);
    uint64_t bytes = 0;
    for (size_t i = 0; i < batch->part->chunk_count; i++)
        bytes += is_wanted(batch, i) ? batch->part->chunks[i].size : 0;
    return bytes;
}

static void load_chunk(void *context, unsigned worker, size_t index) {
    (void)worker;
    const struct batch *batch = context;
    struct loaded_chunk *loaded = &batch->chunks.items[index];
    RESERVE(loaded->content, loaded->chunk->size / sizeof(uint64_t) + 1);
    uint8_t *bytes = (uint8_t *)loaded->content.items;
    loaded->status = read_chunk(batch->trace, batch->part, loaded->chunk, bytes);
    loaded->error = errno;
    loaded->packets.count = 0;
    loaded->partitions = 0;
    struct rt_cursor cursor = {bytes, bytes + loaded->chunk->size};
    while (loaded->status == RT_OK) {
        RESERVE(loaded->packets, loaded->packets.count + 1);
        struct rt_packet *packet = &loaded->packets.items[loaded->packets.count];
        if ((loaded->status = rt_next_packet(&cursor, packet)) != RT_OK)
            break;
        if (cursor.end - cursor.next > PREFETCHED_BYTES)
            prefetch_words(packet->words + PREFETCHED_BYTES / sizeof(uint64_t),
                           packet->word_count < SHORT_PACKET_WORDS ? packet->word_count : 0);
        unsigned partition = partition_of(packet->launch);
        if (!(loaded->partitions >> partition & 1))
            loaded->spans[partition].first = loaded->packets.count;
        loaded->spans[partition].end = ++loaded->packets.count;
        loaded->partitions |= 1U << partition;
    }
    RESERVE(loaded->marks, loaded->packets.count);
    loaded->marks.count = loaded->packets.count;
    if (batch->after_load)
        batch->after_load(loaded);
}

bool batch_advance(struct batch *batch, unsigned threads) {
    size_t room = (size_t)BATCH_BYTES_PER_THREAD * threads;
    room = room < heap_bound() / BATCHES_IN_HEAP ? room : (size_t)(heap_bound() / BATCHES_IN_HEAP);
    batch->count = 0;
    for (size_t bytes = 0; batch->next_chunk < batch->part->chunk_count && bytes < room;
         batch->next_chunk++) {
        if (!is_wanted(batch, batch->next_chunk))
            continue;
        const struct rt_chunk *chunk = &batch->part->chunks[batch->next_chunk];
        if (batch->count == batch->chunks.count)
            PUSH(batch->chunks) = (struct loaded_chunk){0};
        batch->chunks.items[batch->count++].chunk = chunk;
        bytes += chunk->size;
    }
    run_parallel(threads, batch->count, load_chunk, batch);
    return batch->count != 0;
}

struct taking {
    const struct batch *batch;
    packet_taker *take;
    void *state;
    uint8_t partitions[PARTITIONS]; /* Those that have packets. */
};

/* The words have left the cache since they were loaded. */
static void take_partition(void *context, unsigned worker, size_t index) {
    (void)worker;
    const struct taking *taking = context;
    unsigned partition = taking->partitions[index];
    for (size_t at = 0; at < taking->batch->count; at++) {
        const struct loaded_chunk *loaded = &taking->batch->chunks.items[at];
        const struct rt_packet *packets = loaded->packets.items;
        if (!(loaded->partitions >> partition & 1))
            continue;
        size_t end = loaded->spans[partition].end;
        for (size_t i = loaded->spans[partition].first; i < end; i++) {
            if (partition_of(packets[i].launch) != partition)
                continue;
            if (i + PREFETCHED_PACKETS < end)
                __builtin_prefetch(packets[i + PREFETCHED_PACKETS].words + RT_PACKET_HEADER_WORDS);
            loaded->marks.items[i] = taking->take(taking->state, loaded, i);
        }
    }
}

void batch_take_packets(const struct batch *batch, unsigned threads, packet_taker *take,
                        void *state) {
    struct taking taking = {batch, take, state};
    uint32_t partitions = 0;
    size_t count = 0;
    for (size_t at = 0; at < batch->count; at++)
        partitions |= batch->chunks.items[at].partitions;
    FOR_EACH_BIT (partition, partitions)
        taking.partitions[count++] = (uint8_t)partition;
    run_parallel(threads, count, take_partition, &taking);
}

bool batch_hold(struct batch *batch, uint64_t needed_bytes) {
    uint64_t bytes = batch->held_bytes;
    for (size_t i = 0; i < batch->count; i++)
        bytes += batch->chunks.items[i].content.capacity * sizeof(uint64_t);
    if (needed_bytes < bytes / 2 || bytes > heap_bound() / 2)
        return false;
    batch->held_bytes = bytes;
    for (size_t i = 0; i < batch->count; i++) {
        struct loaded_chunk *loaded = &batch->chunks.items[i];
        PUSH(batch->held) = loaded->content.items;
        loaded->content.items = NULL;
        RELEASE(loaded->content);
    }
    return true;
}

void batch_let_go(struct batch *batch) {
    FOR_EACH (content, batch->held)
        discard(*content);
    RELEASE(batch->held);
    batch->held_bytes = 0;
}

void batch_release(struct batch *batch) {
    batch_let_go(batch);
    FOR_EACH (loaded, batch->chunks) {
        RELEASE(loaded->content);
        RELEASE(loaded->packets);
        RELEASE(loaded->digests);
        RELEASE(loaded->marks);
    }
    RELEASE(batch->chunks);
    RELEASE(batch->launch_ids.list);
}
