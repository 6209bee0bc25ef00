#include "analyzer/reader/blocks.h"

#include "analyzer/base/parallel.h"
#include "analyzer/reader/batches.h"

#include <assert.h>
#include <errno.h>

enum {
    PREDICTED_BLOCKS_PER_THREAD = 1 << 9,
    SLICES_PER_THREAD = 24,
    MAX_COPY_WORDS =
        1 << 19, /* A larger launch fills its chunks, so it is as cheap to read again. */
    MAX_ALL_COPY_WORDS = 1 << 22,
};

/* The packets of launches whose repeats are wanted too, by their ids. */
struct packet_copies {
    struct map launches; /* To a struct packet_copy. */
    size_t words;
};

struct reader {
    struct pass_context *context;
    const struct process *process;
    const struct block_pass *pass;
    struct packet_copies *copies; /* That it makes, or NULL. */
    struct map tasks;             /* By the ids in their packets. */
    struct block_sorter sorter;
    char *results;
    VECTOR(size_t) slice_ends; /* Among the ended blocks. */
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

static void examine_slice(void *context, unsigned worker, size_t slice) {
    const struct reader *reader = context;
    const struct block_pass *pass = reader->pass;
    uint64_t words = 0;
    for (size_t index = slice ? reader->slice_ends.items[slice - 1] : 0;
         index < reader->slice_ends.items[slice]; index++) {
        struct block block = block_of(&reader->sorter.ended.items[index]);
        pass->examine(pass->state, worker, &block, reader->results + index * pass->result_size);
        words += block.packets->word_count;
    }
    progress_add(&reader->context->progress, words * sizeof(uint64_t));
}

/* A slice has few blocks and few words, so that the large blocks of one launch do not fall to one
 * thread where they stand among the many small ones of another. */
static void examine_blocks(struct reader *reader) {
    size_t count = reader->sorter.ended.count;
    size_t slices = (size_t)SLICES_PER_THREAD * reader->context->threads;
    uint64_t all_words = 0;
    FOR_EACH (block, reader->sorter.ended)
        all_words += block->word_count;
    uint64_t words = 0;
    for (size_t first = 0, end = 1; end <= count; end++) {
        words += reader->sorter.ended.items[end - 1].word_count;
        if (end < count && end - first <= count / slices && words <= all_words / slices)
            continue;
        PUSH(reader->slice_ends) = first = end;
        words = 0;
    }
    run_parallel(reader->context->threads, reader->slice_ends.count, examine_slice, reader);
    RELEASE(reader->slice_ends);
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
        examine_blocks(reader);
    struct launch_tasks complete = {0};
    char *result = reader->results;
    FOR_EACH (sorted, reader->sorter.ended) {
        struct block block = block_of(sorted);
        if (pass->collect(pass->state, &block, result))
            PUSH(complete.list) = block.task;
        result += pass->result_size;
    }
    sorter_clear_ended(&reader->sorter);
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

static void drop_copy(struct packet_copies *copies, uint64_t id) {
    struct packet_copy *copy = map_get_item(&copies->launches, id);
    if (!copy)
        return;
    copies->words -= copy->words.count;
    RELEASE(copy->words);
    discard(copy);
    map_remove(&copies->launches, id);
}

static void copy_packet(struct packet_copies *copies, const struct rt_packet *packet) {
    struct packet_copy *copy = map_get_item(&copies->launches, packet->launch);
    if (!copy)
        return;
    RESERVE(copy->words, copy->words.count + packet->word_count);
    memcpy(copy->words.items + copy->words.count, packet->words,
           packet->word_count * sizeof *packet->words);
    copy->words.count += packet->word_count;
    copies->words += packet->word_count;
    if (copy->words.count > MAX_COPY_WORDS || copies->words > MAX_ALL_COPY_WORDS)
        drop_copy(copies, packet->launch);
}

static bool add_packet(struct reader *reader, struct launch_task *task,
                       const struct rt_packet *packet) {
    enum rt_status status = sorter_add(&reader->sorter, &task->progress, packet);
    if (status == RT_SYSTEM)
        end_without_memory();
    predict_blocks(reader);
    return status == RT_OK;
}

/* False if the packet fits no launch. */
static bool sort_packet(struct reader *reader, const struct rt_packet *packet) {
    if (packet->launch && packet->launch <= reader->process->coverage.last_dropped)
        return true;
    if (reader->copies)
        copy_packet(reader->copies, packet);
    struct launch_task *task = map_get_item(&reader->tasks, packet->launch);
    if (!task || task->progress.is_too_large) {
        reader->skipped_words += packet->word_count;
        return packet->launch >= reader->process->first_unread ||
               find_launch(reader->process, packet->launch);
    }
    return add_packet(reader, task, packet);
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

/* The chunks stay for as long as open blocks need much of them, which spares copying those. */
static void keep_open_blocks(struct reader *reader, struct batch *batch) {
    uint64_t words = 0;
    FOR_EACH (block, reader->sorter.open)
        words += block->word_count - block->copied.count;
    if (batch_hold(batch, words * sizeof(uint64_t)))
        return;
    run_parallel(reader->context->threads, reader->sorter.open.count, copy_packets, reader);
    batch_let_go(batch);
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
        keep_open_blocks(reader, &batch);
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

/* Leaves in `tasks` those whose packets have no copy. */
static void read_copies(struct reader *reader, const struct packet_copies *copies,
                        struct launch_tasks *tasks) {
    size_t most = (size_t)PREDICTED_BLOCKS_PER_THREAD * reader->context->threads;
    struct launch_tasks begun = {0};
    size_t kept = 0;
    FOR_EACH (task, tasks->list) {
        const struct launch *sender = sender_of((*task)->launch);
        const struct packet_copy *copy = map_get_item(&copies->launches, sender->record.id);
        if (!copy) {
            tasks->list.items[kept++] = *task;
            continue;
        }
        (*task)->progress = launch_begin(&sender->layout, (*task)->by_cluster);
        PUSH(begun.list) = *task;
        struct rt_packet packet;
        const uint8_t *bytes = (const uint8_t *)copy->words.items;
        for (struct rt_cursor cursor = {bytes, bytes + copy->words.count * sizeof(uint64_t)};
             rt_next_packet(&cursor, &packet) == RT_OK;)
            add_packet(reader, *task, &packet);
        if (!sorter_flush(&reader->sorter)) /* The next may have the same id. */
            end_without_memory();
        if (reader->sorter.ended.count >= most)
            hand_over_ended_blocks(reader);
    }
    tasks->list.count = kept;
    if (begun.list.count)
        hand_over_ended_blocks(reader);
    FOR_EACH (task, begun.list)
        launch_progress_release(&(*task)->progress);
    RELEASE(begun.list);
    sorter_release(&reader->sorter);
}

/* Moves the first task with each launch's packets from `tasks` into the result. */
static struct launch_tasks take_turn(struct launch_tasks *tasks) {
    struct launch_tasks turn = {0};
    struct map senders = {0};
    size_t kept = 0;
    FOR_EACH (task, tasks->list) {
        uint32_t sender = sender_of((*task)->launch)->index;
        if (map_get(&senders, sender))
            tasks->list.items[kept++] = *task;
        else
            PUSH(turn.list) = *task;
        map_put(&senders, sender, 1);
    }
    tasks->list.count = kept;
    map_release(&senders);
    return turn;
}

/* A launch and its repeats have the same packets, so they are read in turns. Only the first turn
 * reads the chunks of a small launch, and the others a copy of its packets. */
void read_blocks(struct pass_context *context, const struct process *process,
                 const struct launch_tasks *tasks, const struct block_pass *pass) {
    if (!has_packets(context)) {
        context->lacks_entries |= tasks->list.count > 0;
        return;
    }
    double start = begin_reading(context);
    struct launch_tasks rest = {0};
    APPEND(rest.list, tasks->list);
    for (const bool *extra_chunks = pass->extra_chunks; rest.list.count || extra_chunks;
         extra_chunks = NULL) {
        struct launch_tasks turn = take_turn(&rest);
        struct packet_copies copies = {0};
        for (size_t i = 0; context->reuses && !pass->skips_rest && i < rest.list.count; i++) {
            uint64_t id = sender_of(rest.list.items[i]->launch)->record.id;
            if (!map_get_item(&copies.launches, id))
                map_put_item(&copies.launches, id, zeroed(1, sizeof(struct packet_copy)));
        }
        read_batches(&(struct reader){context, process, pass, rest.list.count ? &copies : NULL},
                     &turn, extra_chunks);
        read_copies(&(struct reader){context, process, pass}, &copies, &rest);
        FOR_EACH (task, turn.list)
            drop_copy(&copies, sender_of((*task)->launch)->record.id);
        map_release(&copies.launches);
        RELEASE(turn.list);
    }
    RELEASE(rest.list);
    end_reading(context, start);
}
