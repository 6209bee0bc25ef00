#include "analyzer/reader/blocks.h"

#include "analyzer/base/parallel.h"
#include "analyzer/reader/partitions.h"

#include <assert.h>
#include <errno.h>

enum {
    PREDICTED_BLOCKS_PER_THREAD = 1 << 9,
    SLICES_PER_THREAD = 24,
    PREFETCHED_WORDS = 40, /* Of each packet of the next block. */
    MAX_COPY_WORDS =
        1 << 19, /* A larger launch fills its chunks, so it is as cheap to read again. */
    MAX_ALL_COPY_WORDS = 1 << 22,
};

/* The marks of packets, beside those of enum sorted_as. */
enum {
    MARK_UNWANTED = SORTED_NOWHERE + 1,
    MARK_DEFERRED, /* Prediction takes its turn among the blocks, and so does what follows it. */
    MARK_LAST, /* Plus its partition, for SORTED_AS_LAST. The packet has left the cache by then. */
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
    struct partitions partitions;
    struct launch_tasks held; /* Whose reference logs the taken blocks need. */
    VECTOR(char) results;
    VECTOR(size_t) by_partition[PARTITIONS]; /* The indexes of the taken blocks. */
    VECTOR(size_t) slice_ends;               /* Among the taken blocks. */
    uint64_t skipped_words;
};

static struct block block_of(const struct sorted_block *sorted) {
    struct launch_task *task =
        (void *)((char *)sorted->launch - offsetof(struct launch_task, progress));
    return (struct block){task->launch, task, sorted->index, sorted};
}

/* A small block would spend much of its time in waiting for its packets. The compiler would drop a
 * call to this, as having no effect. */
static ALWAYS_INLINE void prefetch_blocks(const struct sorted_block *next,
                                          const struct sorted_block *end) {
    if (next + 1 < end)
        __builtin_prefetch(next[1].borrowed.items);
    for (size_t i = 0; next < end && i < next->borrowed.count && i < RT_BLOCK_WARPS; i++)
        prefetch_words(next->borrowed.items[i], PREFETCHED_WORDS);
}

static void examine_slice(void *context, unsigned worker, size_t slice) {
    const struct reader *reader = context;
    const struct block_pass *pass = reader->pass;
    uint64_t words = 0;
    for (size_t index = slice ? reader->slice_ends.items[slice - 1] : 0;
         index < reader->slice_ends.items[slice]; index++) {
        struct block block = block_of(&reader->partitions.taken.items[index]);
        prefetch_blocks(block.packets + 1,
                        reader->partitions.taken.items + reader->slice_ends.items[slice]);
        void *result =
            memset(reader->results.items + index * pass->result_size, 0, pass->result_size);
        if (pass->examine)
            pass->examine(pass->state, worker, &block, result);
        words += block.packets->word_count;
    }
    progress_add(&reader->context->progress, words * sizeof(uint64_t));
}

/* A slice has few blocks and few words, so that the large blocks of one launch do not fall to one
 * thread where they stand among the many small ones of another. */
static void examine_blocks(struct reader *reader) {
    size_t count = reader->partitions.taken.count;
    size_t slices = (size_t)SLICES_PER_THREAD * reader->context->threads;
    uint64_t all_words = 0;
    FOR_EACH (block, reader->partitions.taken)
        all_words += block->word_count;
    uint64_t words = 0;
    for (size_t first = 0, end = 1; end <= count; end++) {
        words += reader->partitions.taken.items[end - 1].word_count;
        if (end < count && end - first <= count / slices && words <= all_words / slices)
            continue;
        PUSH(reader->slice_ends) = first = end;
        words = 0;
    }
    run_parallel(reader->context->threads, reader->slice_ends.count, examine_slice, reader);
    RELEASE(reader->slice_ends);
}

static void gather_partition(void *context, unsigned worker, size_t partition) {
    (void)worker;
    const struct reader *reader = context;
    const struct block_pass *pass = reader->pass;
    FOR_EACH (index, reader->by_partition[partition]) {
        struct block block = block_of(&reader->partitions.taken.items[*index]);
        pass->gather(pass->state, &block, reader->results.items + *index * pass->result_size);
    }
}

static void gather_blocks(struct reader *reader) {
    for (size_t index = 0; index < reader->partitions.taken.count; index++) {
        uint64_t launch = reader->partitions.taken.items[index].launch->layout->id;
        PUSH(reader->by_partition[partition_of(launch)]) = index;
    }
    run_parallel(reader->context->threads, PARTITIONS, gather_partition, reader);
    for (size_t partition = 0; partition < PARTITIONS; partition++)
        RELEASE(reader->by_partition[partition]);
}

static void hand_over_blocks(struct reader *reader) {
    const struct block_pass *pass = reader->pass;
    size_t count = reader->partitions.taken.count;
    if (count)
        progress_show_kernel(
            &reader->context->progress,
            block_of(&reader->partitions.taken.items[count / 2]).launch->kernel->name);
    progress_add(&reader->context->progress, reader->skipped_words * sizeof(uint64_t));
    reader->skipped_words = 0;
    RESERVE(reader->results, count * pass->result_size + 1);
    examine_blocks(reader);
    if (count && pass->gather)
        gather_blocks(reader);
    struct launch_tasks complete = {0};
    char *result = reader->results.items;
    FOR_EACH (sorted, reader->partitions.taken) {
        struct block block = block_of(sorted);
        if (pass->collect(pass->state, &block, result))
            PUSH(complete.list) = block.task;
        result += pass->result_size;
    }
    clear_taken_blocks(&reader->partitions);
    FOR_EACH (task, reader->held.list) {
        (*task)->is_held = false;
        launch_progress_release(&(*task)->progress);
    }
    RELEASE(reader->held.list);
    if (pass->finish)
        pass->finish(pass->state, &complete);
    for (size_t i = 0; pass->skips_rest && i < complete.list.count; i++)
        map_remove(&reader->tasks, sender_of(complete.list.items[i]->launch)->id);
    RELEASE(complete.list);
    cache_commit_if_due(reader->context->cache);
}

static size_t most_predicted(const struct reader *reader) {
    return (size_t)PREDICTED_BLOCKS_PER_THREAD * reader->context->threads;
}

/* Small launches share a hand-over, or the threads would have little to do in each. */
static void predict_blocks(struct reader *reader, struct block_sorter *sorter,
                           struct launch_task *task) {
    while (sorter->predicted) {
        if (reader->partitions.taken.count >= most_predicted(reader))
            hand_over_blocks(reader);
        if (!sorter_predict(sorter, sorter->ended.count + most_predicted(reader) -
                                        reader->partitions.taken.count))
            end_without_memory();
        take_ended_blocks(&reader->partitions, task->progress.layout->id);
    }
    task->is_held = true;
    PUSH(reader->held.list) = task;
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

/* False if the packet does not fit the launch. */
static bool add_packet(struct reader *reader, struct launch_task *task,
                       const struct rt_packet *packet) {
    if (task->is_held)
        hand_over_blocks(reader);
    struct block_sorter *sorter = sorter_of(&reader->partitions, packet->launch);
    enum rt_status status = sorter_add(sorter, &task->progress, packet);
    if (status == RT_SYSTEM)
        end_without_memory();
    take_ended_blocks(&reader->partitions, packet->launch);
    if (sorter->predicted)
        predict_blocks(reader, sorter, task);
    return status == RT_OK;
}

static bool is_dropped(const struct reader *reader, const struct rt_packet *packet) {
    return packet->launch && packet->launch <= reader->process->coverage.last_dropped;
}

static uint8_t sort_packet(void *state, const struct loaded_chunk *loaded, size_t index) {
    struct reader *reader = state;
    const struct rt_packet *packet = &loaded->packets.items[index];
    if (is_dropped(reader, packet))
        return SORTED_QUIETLY;
    struct launch_task *task = map_get_item(&reader->tasks, packet->launch);
    if (!task || task->progress.is_too_large)
        return packet->launch >= reader->process->first_unread ||
                       find_launch(reader->process, packet->launch)
                   ? MARK_UNWANTED
                   : SORTED_NOWHERE;
    if (task->is_deferred || packet->kind == RT_PACKET_REST) {
        task->is_deferred = true;
        return MARK_DEFERRED;
    }
    enum sorted_as sorted = sort_in_parallel(&reader->partitions, &task->progress, packet);
    return (uint8_t)(sorted == SORTED_AS_LAST ? MARK_LAST + partition_of(packet->launch) : sorted);
}

/* False if the packet fits no launch. */
static bool follow_mark(struct reader *reader, const struct rt_packet *packet, uint8_t mark) {
    if (mark >= MARK_LAST)
        take_waiting_block(&reader->partitions, mark - MARK_LAST);
    else if (mark == MARK_UNWANTED)
        reader->skipped_words += packet->word_count;
    struct launch_task *task =
        mark == MARK_DEFERRED ? map_get_item(&reader->tasks, packet->launch) : NULL;
    return task ? add_packet(reader, task, packet) : mark != SORTED_NOWHERE;
}

static void follow_marks(struct reader *reader, const struct loaded_chunk *loaded) {
    const struct rt_part *part = reader->process->part;
    struct problems *problems = reader->context->problems;
    for (size_t i = 0; reader->copies && i < loaded->packets.count; i++)
        if (!is_dropped(reader, &loaded->packets.items[i]))
            copy_packet(reader->copies, &loaded->packets.items[i]);
    bool all_fit = true;
    for (size_t i = 0; i < loaded->packets.count; i++)
        if (loaded->marks.items[i] != SORTED_QUIETLY)
            all_fit &= follow_mark(reader, &loaded->packets.items[i], loaded->marks.items[i]);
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
    if (batch_hold(batch, count_borrowed_bytes(&reader->partitions)))
        return;
    copy_borrowed_packets(&reader->partitions, reader->context->threads);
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
        (*task)->progress = launch_begin(sender->layout, (*task)->by_cluster);
        (*task)->is_deferred = false;
        map_put_item(&reader->tasks, sender->id, *task);
        batch_want(&batch, (*task)->launch);
        note_reading(context, sender);
    }
    progress_begin_step(&context->progress, reader->pass->activity, batch_begin(&batch));
    while ((reader->tasks.count || !reader->pass->skips_rest) &&
           batch_advance(&batch, context->threads)) {
        batch_take_packets(&batch, context->threads, sort_packet, reader);
        for (size_t i = 0; i < batch.count; i++)
            follow_marks(reader, &batch.chunks.items[i]);
        hand_over_blocks(reader);
        keep_open_blocks(reader, &batch);
    }
    take_open_blocks(&reader->partitions);
    hand_over_blocks(reader);
    batch_release(&batch);
    FOR_EACH (task, tasks->list)
        launch_progress_release(&(*task)->progress);
    partitions_release(&reader->partitions, reader->context->threads);
    RELEASE(reader->results);
    map_release(&reader->tasks);
}

/* Leaves in `tasks` those whose packets have no copy. */
static void read_copies(struct reader *reader, const struct packet_copies *copies,
                        struct launch_tasks *tasks) {
    struct launch_tasks begun = {0};
    size_t kept = 0;
    FOR_EACH (task, tasks->list) {
        const struct launch *sender = sender_of((*task)->launch);
        const struct packet_copy *copy = map_get_item(&copies->launches, sender->id);
        if (!copy) {
            tasks->list.items[kept++] = *task;
            continue;
        }
        (*task)->progress = launch_begin(sender->layout, (*task)->by_cluster);
        PUSH(begun.list) = *task;
        struct rt_packet packet;
        const uint8_t *bytes = (const uint8_t *)copy->words.items;
        for (struct rt_cursor cursor = {bytes, bytes + copy->words.count * sizeof(uint64_t)};
             rt_next_packet(&cursor, &packet) == RT_OK;)
            add_packet(reader, *task, &packet);
        take_open_blocks(&reader->partitions); /* The next may have the same id. */
        if (reader->partitions.taken.count >= most_predicted(reader))
            hand_over_blocks(reader);
    }
    tasks->list.count = kept;
    if (begun.list.count)
        hand_over_blocks(reader);
    FOR_EACH (task, begun.list)
        launch_progress_release(&(*task)->progress);
    RELEASE(begun.list);
    partitions_release(&reader->partitions, reader->context->threads);
    RELEASE(reader->results);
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
            uint64_t id = sender_of(rest.list.items[i]->launch)->id;
            if (!map_get_item(&copies.launches, id))
                map_put_item(&copies.launches, id, zeroed(1, sizeof(struct packet_copy)));
        }
        read_batches(&(struct reader){context, process, pass, rest.list.count ? &copies : NULL},
                     &turn, extra_chunks);
        read_copies(&(struct reader){context, process, pass}, &copies, &rest);
        FOR_EACH (task, turn.list)
            drop_copy(&copies, sender_of((*task)->launch)->id);
        map_release(&copies.launches);
        RELEASE(turn.list);
    }
    RELEASE(rest.list);
    end_reading(context, start);
}
