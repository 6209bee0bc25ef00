#include "analyzer/replay/blocks.h"

#include "analyzer/base/parallel.h"
#include "analyzer/model/clusters.h"
#include "racetape/events.h"

#include <errno.h>
#include <string.h>

enum {
    BATCH_BYTES_PER_THREAD = 8 << 20,
    PREDICTED_BATCH_BLOCKS = 1 << 16,
};

struct loaded_chunk {
    const struct rt_chunk *chunk;
    VECTOR(uint64_t) content;
    VECTOR(struct rt_packet) packets;
    enum rt_status status;
    int error;
};

/* What a launch of the inline engine has sent so far. */
struct tally {
    uint32_t packets;
    bool has_lost_packets;
    uint64_t ended_threads;
    VECTOR(uint32_t) ended_blocks;
    struct lessons *lessons;
};

struct sorter {
    struct replay *replay;
    struct process *process;
    const struct pass *pass;
    VECTOR(struct loaded_chunk) batch; /* Their memory serves all batches. */
    VECTOR(struct block) open, ended;
    struct map open_index; /* To 1 + an index into `open`. */
    struct tally *tallies; /* For each launch. */
    char *results;
    uint64_t skipped_words;
};

static uint64_t packet_bytes(const struct rt_part *part) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < part->chunk_count; i++)
        if (part->chunks[i].kind == RT_CHUNK_PACKETS)
            bytes += part->chunks[i].size;
    return bytes;
}

static void load_chunk(void *context, unsigned worker, size_t index) {
    (void)worker;
    const struct sorter *sorter = context;
    struct loaded_chunk *loaded = &sorter->batch.items[index];
    RESERVE(loaded->content, loaded->chunk->size / sizeof(uint64_t) + 1);
    uint8_t *bytes = (uint8_t *)loaded->content.items;
    loaded->status = rt_read_chunk(sorter->replay->recording->trace, sorter->process->part,
                                   loaded->chunk, bytes);
    loaded->error = errno;
    loaded->packets.count = 0;
    struct rt_cursor cursor = {bytes, bytes + loaded->chunk->size};
    struct rt_packet packet;
    while (loaded->status == RT_OK && (loaded->status = rt_next_packet(&cursor, &packet)) == RT_OK)
        PUSH(loaded->packets) = packet;
}

static uint64_t key_of(const struct launch *launch, uint64_t block) {
    return (uint64_t)launch->ordinal << 32 | block;
}

static struct block *open_block(struct sorter *sorter, struct launch *launch, uint32_t index) {
    size_t place = map_get(&sorter->open_index, key_of(launch, index));
    if (!place || !sorter->open.items) {
        PUSH(sorter->open) = (struct block){.launch = launch, .index = index};
        place = sorter->open.count;
        map_put(&sorter->open_index, key_of(launch, index), (uint32_t)place);
    }
    return &sorter->open.items[place - 1];
}

static struct tally *tally_of(const struct sorter *sorter, const struct launch *launch) {
    return &sorter->tallies[launch - sorter->process->launches.items];
}

static void end_block(struct sorter *sorter, struct block *block) {
    PUSH(sorter->ended) = *block;
    uint64_t key = key_of(block->launch, block->index);
    *block = sorter->open.items[--sorter->open.count];
    map_put(&sorter->open_index, key_of(block->launch, block->index),
            (uint32_t)(block - sorter->open.items + 1));
    map_remove(&sorter->open_index, key);
}

static void keep_packets(void *context, unsigned worker, size_t index) {
    (void)worker;
    struct block *block = &((const struct sorter *)context)->open.items[index];
    RESERVE(block->kept, block->word_count);
    FOR_EACH (packet, block->recent) {
        memcpy(block->kept.items + block->kept.count, *packet,
               packet_words(*packet) * sizeof **packet);
        block->kept.count += packet_words(*packet);
    }
    block->recent.count = 0;
}

static void examine_block(void *context, unsigned worker, size_t index) {
    const struct sorter *sorter = context;
    const struct pass *pass = sorter->pass;
    const struct block *block = &sorter->ended.items[index];
    pass->examine(pass->context, worker, block, sorter->results + index * pass->result_size);
    progress_add(&sorter->replay->progress, block->word_count * sizeof(uint64_t));
}

static void pass_ended_blocks(struct sorter *sorter) {
    const struct pass *pass = sorter->pass;
    progress_add(&sorter->replay->progress, sorter->skipped_words * sizeof(uint64_t));
    sorter->skipped_words = 0;
    sorter->results = zeroed(sorter->ended.count, pass->result_size);
    if (pass->examine)
        run_parallel(sorter->replay->threads, sorter->ended.count, examine_block, sorter);
    char *result = sorter->results;
    FOR_EACH (block, sorter->ended) {
        pass->collect(pass->context, block, result);
        result += pass->result_size;
        RELEASE(block->kept);
        RELEASE(block->recent);
    }
    sorter->ended.count = 0;
    free(sorter->results);
    if (pass->end_batch)
        pass->end_batch(pass->context);
}

static void forget_tally(struct tally *tally) {
    RELEASE(tally->ended_blocks);
    lessons_free(tally->lessons);
    tally->lessons = NULL;
}

static uint32_t scene_of(const struct sorter *sorter, const struct launch *launch, uint32_t block) {
    return sorter->pass->by_scene && blocks_per_scene(launch) > 1
               ? first_block_of_cluster(launch, block)
               : block;
}

static void end_predicted_block(struct sorter *sorter, struct launch *launch, uint32_t index) {
    size_t place = sorter->open.count ? map_get(&sorter->open_index, key_of(launch, index)) : 0;
    if (place)
        end_block(sorter, &sorter->open.items[place - 1]);
    else
        PUSH(sorter->ended) = (struct block){.launch = launch, .index = index};
    sorter->ended.items[sorter->ended.count - 1].lessons = tally_of(sorter, launch)->lessons;
    if (sorter->ended.count >= PREDICTED_BATCH_BLOCKS)
        pass_ended_blocks(sorter);
}

/* A warp whose packets are lost must not be taken for a silent one. */
static void predict_rest(struct sorter *sorter, struct launch *launch, uint64_t silent_threads) {
    struct tally *tally = tally_of(sorter, launch);
    if (!tally->lessons ||
        tally->ended_threads + silent_threads != (uint64_t)launch->blocks * launch->threads)
        return;
    uint64_t *has_ended = zeroed(launch->blocks / 64 + 1, sizeof *has_ended);
    FOR_EACH (index, tally->ended_blocks)
        has_ended[*index / 64] |= UINT64_C(1) << *index % 64;
    for (uint32_t index = 0; index < launch->blocks; index++)
        if (!(has_ended[index / 64] >> index % 64 & 1) && scene_of(sorter, launch, index) == index)
            end_predicted_block(sorter, launch, index);
    free(has_ended);
    pass_ended_blocks(sorter);
    forget_tally(tally);
}

/* False if it is for no block. */
static bool count_log(struct sorter *sorter, struct launch *launch,
                      const struct rt_packet *packet) {
    struct tally *tally = tally_of(sorter, launch);
    tally->has_lost_packets |=
        packet->sequence != (tally->packets++ & rt_field_max(RT_PACKET_SEQUENCE));
    if (tally->has_lost_packets)
        return false;
    if (packet->kind == RT_PACKET_LESSON) {
        tally->lessons = tally->lessons ? tally->lessons : zeroed(1, sizeof *tally->lessons);
        lessons_keep(tally->lessons, launch, packet);
    } else if (packet->kind == RT_PACKET_REST) {
        predict_rest(sorter, launch, packet->words[2]);
    }
    return packet->kind != RT_PACKET_REST;
}

static void add_to_block(struct sorter *sorter, struct launch *launch,
                         const struct rt_packet *packet) {
    struct block *block =
        open_block(sorter, launch, scene_of(sorter, launch, (uint32_t)packet->block));
    RESERVE(block->recent, warps_per_block(launch));
    PUSH(block->recent) = packet->words;
    block->word_count += packet->word_count;
    if (!packet->last)
        return;
    bool is_log = packet->kind != RT_PACKET_TOKENS;
    uint32_t lanes =
        lanes_of_warp(launch, packet->warp) & (is_log ? (uint32_t)packet->words[2] : UINT32_MAX);
    struct tally *tally = tally_of(sorter, launch);
    tally->ended_threads += (uint32_t)__builtin_popcount(lanes);
    block->ended_threads += (uint32_t)__builtin_popcount(lanes);
    if (block->ended_threads !=
        (sorter->pass->by_scene ? blocks_per_scene(launch) : 1) * launch->threads)
        return;
    if (is_log)
        PUSH(tally->ended_blocks) = block->index;
    end_block(sorter, block);
    if (tally->ended_threads == (uint64_t)launch->blocks * launch->threads)
        forget_tally(tally);
}

/* False if the packet fits no launch. */
static bool sort_packet(struct sorter *sorter, const struct rt_packet *packet) {
    struct launch *launch = find_launch(sorter->process, packet->launch);
    if (!launch)
        return false;
    if ((launch->gaps & GAP_TOO_LARGE) ||
        (sorter->pass->wants && !sorter->pass->wants(sorter->pass->context, launch))) {
        sorter->skipped_words += packet->word_count;
        return true;
    }
    if (packet->block >= launch->blocks || packet->warp >= warps_per_block(launch))
        return false;
    if (packet->kind == RT_PACKET_TOKENS || count_log(sorter, launch, packet))
        add_to_block(sorter, launch, packet);
    return true;
}

static void sort_chunk(struct sorter *sorter, struct loaded_chunk *loaded) {
    struct recording *recording = sorter->replay->recording;
    bool all_fit = true;
    FOR_EACH (packet, loaded->packets)
        all_fit &= sort_packet(sorter, packet);
    errno = loaded->error;
    if (loaded->status != RT_END)
        add_chunk_problem(recording, sorter->process->part, loaded->chunk,
                          rt_status_text(loaded->status));
    if (!all_fit)
        add_problem(recording, format_text("%s: events belong to no recorded launch, as those of "
                                           "a kernel that the GPU itself launches or repeats",
                                           sorter->process->part->name));
}

void replay_blocks(struct replay *replay, struct process *process, const struct pass *pass) {
    struct sorter sorter = {.replay = replay, .process = process, .pass = pass};
    sorter.tallies = zeroed(process->launches.count, sizeof *sorter.tallies);
    const struct rt_part *part = process->part;
    progress_begin_step(&replay->progress, pass->activity, packet_bytes(part));
    for (size_t next = 0; next < part->chunk_count;) {
        size_t room = (size_t)BATCH_BYTES_PER_THREAD * replay->threads;
        size_t count = 0;
        for (size_t bytes = 0; next < part->chunk_count && bytes < room; next++) {
            if (part->chunks[next].kind != RT_CHUNK_PACKETS)
                continue;
            if (count == sorter.batch.count)
                PUSH(sorter.batch) = (struct loaded_chunk){0};
            sorter.batch.items[count++].chunk = &part->chunks[next];
            bytes += part->chunks[next].size;
        }
        run_parallel(replay->threads, count, load_chunk, &sorter);
        for (size_t i = 0; i < count; i++)
            sort_chunk(&sorter, &sorter.batch.items[i]);
        pass_ended_blocks(&sorter);
        run_parallel(replay->threads, sorter.open.count, keep_packets, &sorter);
    }
    FOR_EACH (block, sorter.open)
        PUSH(sorter.ended) = *block;
    pass_ended_blocks(&sorter);
    FOR_EACH (loaded, sorter.batch) {
        RELEASE(loaded->content);
        RELEASE(loaded->packets);
    }
    for (size_t i = 0; i < process->launches.count; i++)
        forget_tally(&sorter.tallies[i]);
    free(sorter.tallies);
    RELEASE(sorter.batch);
    RELEASE(sorter.open);
    RELEASE(sorter.ended);
    map_release(&sorter.open_index);
}
