#include "analyzer/reader/blocks.h"

#include "analyzer/base/parallel.h"
#include "analyzer/decode/claims.h"
#include "analyzer/model/clusters.h"
#include "analyzer/model/origins.h"
#include "analyzer/reader/batches.h"

#include <errno.h>
#include <string.h>

enum {
    PREDICTED_BLOCKS_PER_THREAD = 1 << 9,
};

struct sorter {
    struct replay *replay;
    struct process *process;
    const struct pass *pass;
    VECTOR(struct block) open, ended;
    struct map open_index; /* To 1 + an index into `open`. */
    struct tally *tallies; /* For each launch. */
    char *results;
    uint64_t skipped_words;
};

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
    return &sorter->tallies[index_of_launch(launch)];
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
    discard(sorter->results);
    if (pass->end_batch)
        pass->end_batch(pass->context);
    notebook_save_now_and_then(sorter->replay->notebook);
}

static uint32_t scene_of(const struct sorter *sorter, const struct launch *launch, uint32_t block) {
    return sorter->pass->by_scene ? first_block_of_scene(launch, block) : block;
}

static void end_predicted_block(struct sorter *sorter, struct launch *launch, uint32_t index) {
    size_t place = sorter->open.count ? map_get(&sorter->open_index, key_of(launch, index)) : 0;
    if (place)
        end_block(sorter, &sorter->open.items[place - 1]);
    else
        PUSH(sorter->ended) = (struct block){.launch = launch, .index = index};
    sorter->ended.items[sorter->ended.count - 1].lessons = tally_of(sorter, launch)->lessons;
    if (sorter->ended.count >= (size_t)PREDICTED_BLOCKS_PER_THREAD * sorter->replay->threads)
        pass_ended_blocks(sorter);
}

static void predict_rest(struct sorter *sorter, struct launch *launch) {
    struct tally *tally = tally_of(sorter, launch);
    if (prediction_claims_too_much(tally->lessons, launch)) {
        launch->gaps |= GAP_TOO_LARGE;
        return;
    }
    uint64_t *has_ended = zeroed(launch->blocks / 64 + 1, sizeof *has_ended);
    FOR_EACH (index, tally->ended_blocks)
        has_ended[*index / 64] |= UINT64_C(1) << *index % 64;
    for (uint32_t index = 0; index < launch->blocks && !(launch->gaps & GAP_TOO_LARGE); index++)
        if (!(has_ended[index / 64] >> index % 64 & 1) && scene_of(sorter, launch, index) == index)
            end_predicted_block(sorter, launch, index);
    discard(has_ended);
    pass_ended_blocks(sorter);
    tally_forget(tally);
}

/* False if it is for no block. */
static bool count_log(struct sorter *sorter, struct launch *launch,
                      const struct rt_packet *packet) {
    struct tally *tally = tally_of(sorter, launch);
    if (!tally_count(tally, launch, packet))
        return false;
    if (packet->kind == RT_PACKET_REST && tally_accepts_rest(tally, launch, packet))
        predict_rest(sorter, launch);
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
    uint32_t lanes = ending_lanes(launch, packet);
    struct tally *tally = tally_of(sorter, launch);
    tally->ended_threads += (uint32_t)__builtin_popcount(lanes);
    block->ended_threads += (uint32_t)__builtin_popcount(lanes);
    if (block->ended_threads !=
        (sorter->pass->by_scene ? blocks_per_scene(launch) : 1) * launch->threads)
        return;
    if (packet->kind != RT_PACKET_TOKENS)
        PUSH(tally->ended_blocks) = block->index;
    end_block(sorter, block);
    if (have_all_ended(tally, launch))
        tally_forget(tally);
}

/* False if the packet fits no launch. */
static bool sort_packet(struct sorter *sorter, const struct rt_packet *packet) {
    if (packet->launch && packet->launch <= sorter->process->coverage.last_dropped)
        return true;
    struct launch *launch = find_launch(sorter->process, packet->launch);
    if (!launch)
        return false;
    if ((launch->gaps & GAP_TOO_LARGE) || !sorter->pass->wants(sorter->pass->context, launch)) {
        sorter->skipped_words += packet->word_count;
        return true;
    }
    if (!fits_launch(launch, packet))
        return false;
    if (packet->kind == RT_PACKET_TOKENS || count_log(sorter, launch, packet))
        add_to_block(sorter, launch, packet);
    return true;
}

static void sort_chunk(struct sorter *sorter, struct loaded_chunk *loaded) {
    struct recording *recording = sorter->replay->recording;
    bool all_fit = true;
    for (size_t i = 0; i < loaded->packets.count; i++)
        all_fit &= sort_packet(sorter, packet_in_turn(loaded, i));
    if (!all_fit || loaded->status != RT_END)
        note_damaged_chunk(sorter->process, loaded->chunk);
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
    if (!has_packets(replay)) {
        FOR_EACH (launch, process->launches)
            replay->lacks_notes |= pass->wants(pass->context, launch);
        return;
    }
    struct sorter sorter = {.replay = replay, .process = process, .pass = pass};
    sorter.tallies = zeroed(process->launches.count, sizeof *sorter.tallies);
    struct batch batch = {replay->recording->trace, process->part, pass->skipped_chunks};
    progress_begin_step(&replay->progress, pass->activity, batch_total_bytes(&batch));
    while (!(pass->tasks_left && !*pass->tasks_left) && batch_advance(&batch, replay->threads)) {
        for (size_t i = 0; i < batch.count; i++)
            sort_chunk(&sorter, &batch.chunks.items[i]);
        pass_ended_blocks(&sorter);
        run_parallel(replay->threads, sorter.open.count, keep_packets, &sorter);
    }
    FOR_EACH (block, sorter.open)
        PUSH(sorter.ended) = *block;
    pass_ended_blocks(&sorter);
    batch_release(&batch);
    for (size_t i = 0; i < process->launches.count; i++)
        tally_forget(&sorter.tallies[i]);
    discard(sorter.tallies);
    RELEASE(sorter.open);
    RELEASE(sorter.ended);
    map_release(&sorter.open_index);
}
