#include "analyzer/reader/blocks.h"

#include "analyzer/base/parallel.h"
#include "analyzer/reader/batches.h"
#include "support/system.h"

#include <assert.h>
#include <errno.h>

enum {
    PREDICTED_BLOCKS_PER_THREAD = 1 << 9,
};

struct reader {
    struct pass_context *context;
    const struct process *process;
    const struct block_pass *pass;
    struct map tasks; /* By the ids in their packets. */
    struct block_sorter sorter;
    char *results;
    uint64_t skipped_words;
};

static void copy_packets(void *context, unsigned worker, size_t index) {
    (void)worker;
    if (!sorted_block_copy_packets(&((const struct reader *)context)->sorter.open.items[index]))
        end_without_memory();
}

static struct block block_of(const struct sorted_block *sorted) {
    struct launch_task *task =
        (void *)((char *)sorted->launch - offsetof(struct launch_task, progress));
    return (struct block){task->launch, task, sorted->index, sorted};
}

static void examine_block(void *context, unsigned worker, size_t index) {
    const struct reader *reader = context;
    const struct block_pass *pass = reader->pass;
    struct block block = block_of(&reader->sorter.ended.items[index]);
    pass->examine(pass->state, worker, &block, reader->results + index * pass->result_size);
    progress_add(&reader->context->progress, block.packets->word_count * sizeof(uint64_t));
}

static void hand_over_ended_blocks(struct reader *reader) {
    const struct block_pass *pass = reader->pass;
    if (reader->sorter.ended.count)
        progress_show_kernel(&reader->context->progress,
                             block_of(&reader->sorter.ended.items[reader->sorter.ended.count / 2])
                                 .launch->kernel->name);
    progress_add(&reader->context->progress, reader->skipped_words * sizeof(uint64_t));
    reader->skipped_words = 0;
    reader->results = zeroed(reader->sorter.ended.count, pass->result_size);
    if (pass->examine)
        run_parallel(reader->context->threads, reader->sorter.ended.count, examine_block, reader);
    struct launch_tasks complete = {0};
    char *result = reader->results;
    FOR_EACH (sorted, reader->sorter.ended) {
        struct block block = block_of(sorted);
        if (pass->collect(pass->state, &block, result))
            PUSH(complete.list) = block.task;
        result += pass->result_size;
        sorted_block_release(sorted);
    }
    reader->sorter.ended.count = 0;
    discard(reader->results);
    if (pass->finish)
        pass->finish(pass->state, &complete);
    for (size_t i = 0; pass->skips_rest && i < complete.list.count; i++)
        map_remove(&reader->tasks, sender_of(complete.list.items[i]->launch)->record.id);
    RELEASE(complete.list);
    cache_commit_if_due(reader->context->cache);
}

static void predict_blocks(struct reader *reader) {
    size_t most = (size_t)PREDICTED_BLOCKS_PER_THREAD * reader->context->threads;
    while (reader->sorter.predicted) {
        if (!sorter_predict(&reader->sorter, most))
            end_without_memory();
        if (reader->sorter.ended.count)
            hand_over_ended_blocks(reader);
    }
}

/* False if the packet fits no launch. */
static bool sort_packet(struct reader *reader, const struct rt_packet *packet) {
    if (packet->launch && packet->launch <= reader->process->coverage.last_dropped)
        return true;
    struct launch_task *task = map_get_item(&reader->tasks, packet->launch);
    if (!task || task->progress.is_too_large) {
        reader->skipped_words += packet->word_count;
        return packet->launch >= reader->process->first_unread ||
               find_launch(reader->process, packet->launch);
    }
    enum rt_status status = sorter_add(&reader->sorter, &task->progress, packet);
    if (status == RT_SYSTEM)
        end_without_memory();
    predict_blocks(reader);
    return status == RT_OK;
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

static void read_batches(struct reader *reader, const struct launch_tasks *tasks,
                         const bool *extra_chunks) {
    struct pass_context *context = reader->context;
    struct batch batch = {context->recording->trace, reader->process->part,
                          .also_wanted = extra_chunks};
    FOR_EACH (task, tasks->list) {
        assert((*task)->launch->process == reader->process);
        const struct launch *sender = sender_of((*task)->launch);
        (*task)->progress = launch_begin(&sender->layout, (*task)->by_cluster);
        map_put_item(&reader->tasks, sender->record.id, *task);
        batch_want(&batch, (*task)->launch);
        note_reading(context, sender);
    }
    progress_begin_step(&context->progress, reader->pass->activity, batch_begin(&batch));
    while ((reader->tasks.count || !reader->pass->skips_rest) &&
           batch_advance(&batch, context->threads)) {
        for (size_t i = 0; i < batch.count; i++)
            sort_chunk(reader, &batch.chunks.items[i]);
        hand_over_ended_blocks(reader);
        run_parallel(context->threads, reader->sorter.open.count, copy_packets, reader);
    }
    if (!sorter_flush(&reader->sorter))
        end_without_memory();
    hand_over_ended_blocks(reader);
    batch_release(&batch);
    FOR_EACH (task, tasks->list)
        launch_progress_release(&(*task)->progress);
    sorter_release(&reader->sorter);
    map_release(&reader->tasks);
}

/* A launch and its repeats have the same packets, so they are read in turns. */
void read_blocks(struct pass_context *context, const struct process *process,
                 const struct launch_tasks *tasks, const struct block_pass *pass) {
    if (!has_packets(context)) {
        context->lacks_entries |= tasks->list.count > 0;
        return;
    }
    VECTOR(struct launch_tasks) turns = {0};
    struct map readers = {0}; /* How many tasks each launch's packets have. */
    if (pass->extra_chunks)
        PUSH(turns) = (struct launch_tasks){0};
    FOR_EACH (task, tasks->list) {
        uint32_t sender = sender_of((*task)->launch)->index;
        uint32_t turn = map_get(&readers, sender);
        map_put(&readers, sender, turn + 1);
        while (turn >= turns.count)
            PUSH(turns) = (struct launch_tasks){0};
        PUSH(turns.items[turn].list) = *task;
    }
    map_release(&readers);
    double start = seconds_now();
    FOR_EACH (turn, turns) {
        read_batches(&(struct reader){context, process, pass}, turn,
                     turn == turns.items ? pass->extra_chunks : NULL);
        RELEASE(turn->list);
    }
    context->packet_seconds += seconds_now() - start;
    RELEASE(turns);
}
