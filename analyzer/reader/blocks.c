#include "analyzer/reader/blocks.h"

#include "analyzer/base/parallel.h"
#include "analyzer/decode/claims.h"
#include "analyzer/reader/batches.h"

#include <assert.h>
#include <errno.h>

enum {
    PREDICTED_BLOCKS_PER_THREAD = 1 << 9,
};

struct reader {
    struct pass_context *context;
    const struct process *process;
    const struct block_pass *pass;
    struct map tasks; /* By their launches' ids. */
    VECTOR(struct block) open, ended;
    struct map open_index; /* To 1 + an index into `open`. */
    char *results;
    uint64_t skipped_words;
};

static uint64_t key_of(const struct launch *launch, uint64_t block) {
    return (uint64_t)launch->ordinal << 32 | block;
}

static struct block *open_block(struct reader *reader, struct launch_task *task, uint32_t index) {
    const struct launch *launch = task->launch;
    size_t place = map_get(&reader->open_index, key_of(launch, index));
    if (!place || !reader->open.items) {
        PUSH(reader->open) = (struct block){launch, task, index};
        place = reader->open.count;
        map_put(&reader->open_index, key_of(launch, index), (uint32_t)place);
    }
    return &reader->open.items[place - 1];
}

static void end_block(struct reader *reader, struct block *block) {
    PUSH(reader->ended) = *block;
    uint64_t key = key_of(block->launch, block->index);
    *block = reader->open.items[--reader->open.count];
    map_put(&reader->open_index, key_of(block->launch, block->index),
            (uint32_t)(block - reader->open.items + 1));
    map_remove(&reader->open_index, key);
}

static void keep_packets(void *context, unsigned worker, size_t index) {
    (void)worker;
    struct block *block = &((const struct reader *)context)->open.items[index];
    RESERVE(block->kept, block->word_count);
    FOR_EACH (packet, block->recent) {
        memcpy(block->kept.items + block->kept.count, *packet,
               packet_words(*packet) * sizeof **packet);
        block->kept.count += packet_words(*packet);
    }
    assert(block->kept.count == block->word_count);
    block->recent.count = 0;
}

static void examine_block(void *context, unsigned worker, size_t index) {
    const struct reader *reader = context;
    const struct block_pass *pass = reader->pass;
    const struct block *block = &reader->ended.items[index];
    pass->examine(pass->state, worker, block, reader->results + index * pass->result_size);
    progress_add(&reader->context->progress, block->word_count * sizeof(uint64_t));
}

static void hand_over_ended_blocks(struct reader *reader) {
    const struct block_pass *pass = reader->pass;
    progress_add(&reader->context->progress, reader->skipped_words * sizeof(uint64_t));
    reader->skipped_words = 0;
    reader->results = zeroed(reader->ended.count, pass->result_size);
    if (pass->examine)
        run_parallel(reader->context->threads, reader->ended.count, examine_block, reader);
    struct launch_tasks complete = {0};
    char *result = reader->results;
    FOR_EACH (block, reader->ended) {
        if (pass->collect(pass->state, block, result))
            PUSH(complete.list) = block->task;
        result += pass->result_size;
        RELEASE(block->kept);
        RELEASE(block->recent);
    }
    reader->ended.count = 0;
    discard(reader->results);
    if (pass->finish)
        pass->finish(pass->state, &complete);
    for (size_t i = 0; pass->skips_rest && i < complete.list.count; i++)
        map_remove(&reader->tasks, complete.list.items[i]->launch->record.id);
    RELEASE(complete.list);
    cache_commit_if_due(reader->context->cache);
}

/* The block that takes the packets of this one. */
static uint32_t holder_of(const struct launch_task *task, uint32_t block) {
    return task->by_cluster ? first_block_of_cluster(task->launch, block) : block;
}

static void end_predicted_block(struct reader *reader, struct launch_task *task, uint32_t index) {
    size_t place =
        reader->open.count ? map_get(&reader->open_index, key_of(task->launch, index)) : 0;
    if (place)
        end_block(reader, &reader->open.items[place - 1]);
    else
        PUSH(reader->ended) = (struct block){task->launch, task, index};
    reader->ended.items[reader->ended.count - 1].lessons = task->tally.lessons;
    if (reader->ended.count >= (size_t)PREDICTED_BLOCKS_PER_THREAD * reader->context->threads)
        hand_over_ended_blocks(reader);
}

static void predict_rest(struct reader *reader, struct launch_task *task) {
    const struct launch *launch = task->launch;
    if (prediction_claims_too_much(task->tally.lessons, launch)) {
        task->is_too_large = true;
        return;
    }
    uint64_t *has_ended = zeroed(launch->blocks / 64 + 1, sizeof *has_ended);
    FOR_EACH (index, task->tally.ended_blocks)
        has_ended[*index / 64] |= UINT64_C(1) << *index % 64;
    for (uint32_t index = 0; index < launch->blocks && !task->is_too_large; index++)
        if (!(has_ended[index / 64] >> index % 64 & 1) && holder_of(task, index) == index)
            end_predicted_block(reader, task, index);
    discard(has_ended);
    hand_over_ended_blocks(reader);
    tally_forget(&task->tally);
}

/* False if it is for no block. */
static bool count_log(struct reader *reader, struct launch_task *task,
                      const struct rt_packet *packet) {
    if (!tally_count(&task->tally, task->launch, packet))
        return false;
    if (packet->kind == RT_PACKET_REST && tally_accepts_rest(&task->tally, task->launch, packet))
        predict_rest(reader, task);
    return packet->kind != RT_PACKET_REST;
}

static void add_to_block(struct reader *reader, struct launch_task *task,
                         const struct rt_packet *packet) {
    const struct launch *launch = task->launch;
    struct block *block = open_block(reader, task, holder_of(task, (uint32_t)packet->block));
    RESERVE(block->recent, warps_per_block(launch));
    PUSH(block->recent) = packet->words;
    block->word_count += packet->word_count;
    if (!packet->last)
        return;
    uint32_t threads = (uint32_t)__builtin_popcount(ending_lanes(launch, packet));
    task->tally.ended_threads += threads;
    block->ended_threads += threads;
    if (block->ended_threads != (task->by_cluster ? launch->cluster_blocks : 1) * launch->threads)
        return;
    if (packet->kind != RT_PACKET_TOKENS)
        PUSH(task->tally.ended_blocks) = block->index;
    end_block(reader, block);
    if (have_all_ended(&task->tally, launch))
        tally_forget(&task->tally);
}

/* False if the packet fits no launch. */
static bool sort_packet(struct reader *reader, const struct rt_packet *packet) {
    if (packet->launch && packet->launch <= reader->process->coverage.last_dropped)
        return true;
    struct launch_task *task = map_get_item(&reader->tasks, packet->launch);
    if (!task || task->is_too_large) {
        reader->skipped_words += packet->word_count;
        return find_launch(reader->process, packet->launch);
    }
    if (!fits_launch(task->launch, packet))
        return false;
    if (packet->kind == RT_PACKET_TOKENS || count_log(reader, task, packet))
        add_to_block(reader, task, packet);
    return true;
}

static void sort_chunk(struct reader *reader, const struct loaded_chunk *loaded) {
    const struct rt_part *part = reader->process->part;
    struct problems *problems = reader->context->problems;
    bool all_fit = true;
    for (size_t i = 0; i < loaded->packets.count; i++)
        all_fit &= sort_packet(reader, prefetched_packet(loaded, i));
    if ((!all_fit || loaded->status != RT_END) && reader->pass->note_damage)
        reader->pass->note_damage(reader->pass->state, loaded->chunk);
    errno = loaded->error;
    if (loaded->status != RT_END)
        add_chunk_problem(problems, part, loaded->chunk, rt_status_text(loaded->status));
    if (!all_fit)
        add_problem(problems, format_text("%s: events belong to no recorded launch, as those of "
                                          "a kernel that the GPU itself launches or repeats",
                                          part->name));
}

static void read_batches(struct reader *reader, const struct launch_tasks *tasks) {
    struct pass_context *context = reader->context;
    struct batch batch = {context->recording->trace, reader->process->part,
                          .also_wanted = reader->pass->extra_chunks};
    FOR_EACH (task, tasks->list) {
        assert((*task)->launch->process == reader->process);
        map_put_item(&reader->tasks, (*task)->launch->record.id, *task);
        batch_want(&batch, (*task)->launch);
    }
    progress_begin_step(&context->progress, reader->pass->activity, batch_begin(&batch));
    while ((reader->tasks.count || !reader->pass->skips_rest) &&
           batch_advance(&batch, context->threads)) {
        for (size_t i = 0; i < batch.count; i++)
            sort_chunk(reader, &batch.chunks.items[i]);
        hand_over_ended_blocks(reader);
        run_parallel(context->threads, reader->open.count, keep_packets, reader);
    }
    FOR_EACH (block, reader->open)
        PUSH(reader->ended) = *block;
    hand_over_ended_blocks(reader);
    batch_release(&batch);
}

void read_blocks(struct pass_context *context, const struct process *process,
                 const struct launch_tasks *tasks, const struct block_pass *pass) {
    struct reader reader = {context, process, pass};
    if (!has_packets(context))
        context->lacks_entries |= tasks->list.count > 0;
    else if (tasks->list.count || pass->extra_chunks)
        read_batches(&reader, tasks);
    FOR_EACH (task, tasks->list)
        tally_forget(&(*task)->tally);
    RELEASE(reader.open);
    RELEASE(reader.ended);
    map_release(&reader.open_index);
    map_release(&reader.tasks);
}
