/* The summary pass. It decodes every event of a process, and finds for each launch whether the
 * trace holds all of it, its footprint, its shared memory and how it synchronises; and for each
 * kernel which loads belong to a compare-and-swap loop. */
#include "analyzer/base/parallel.h"
#include "analyzer/base/range_batches.h"
#include "analyzer/cache/codecs.h"
#include "analyzer/model/repeats.h"
#include "analyzer/reader/blocks.h"
#include "analyzer/summary/block_summary.h"
#include "analyzer/summary/equal_packets.h"
#include "analyzer/summary/moves.h"

#include <inttypes.h>

/* Blocks end roughly in order. One that is far ahead gets no signature, so that memory stays in
 * proportion to the trace. */
enum {
    MAX_BLOCKS_AHEAD = 1 << 14,
};

/* What a launch needs only from its first block to its last. */
struct gathering {
    struct range_batch range_batches[LIST_COUNT];
    VECTOR(struct digest) signatures; /* By the block. */
    struct launch_classes classes;
    struct range extents[]; /* For each site. */
};

struct summary_task {
    struct launch_task task;
    struct summary *summary;
    struct site_table *table;
    struct launch_history *history;
    struct gathering *gathering;
};

struct summary_pass {
    struct pass_context *context;
    bool caches_all;
    struct summaries summaries;
    struct equal_packets equal;
    VECTOR(struct summary_task) tasks;
    struct summarizer *workers;
    struct pending_batches pending;
};

static struct ranges *list_of(struct summary *summary, size_t list) {
    if (list < FOOTPRINT_PARTS)
        return &summary->footprint.parts[list];
    if (list >= LIST_HEAP)
        return list == LIST_HEAP ? &summary->heap : &summary->frees;
    return list == LIST_POLLED ? &summary->polled : &summary->published;
}

/* Any launch may be the one that shows which load feeds a compare-and-swap. The first counts. */
static void add_feed(struct site_table *table, size_t load, uint32_t cas) {
    if (!table->classes.items[load].cas)
        table->classes.items[load].cas = cas;
}

static void serialize_feeds(struct cache_entry *entry, struct site_table *table) {
    size_t count = table->classes.count;
    for (size_t load = 0;; load++) {
        while (load < count && !table->classes.items[load].cas)
            load++;
        if (!serialize_more(entry, load < count))
            return;
        uint64_t cas =
            serialize_bounded(entry, load < count ? table->classes.items[load].cas : 0, count + 1);
        load = serialize_bounded(entry, load, count);
        add_feed(table, load, (uint32_t)cas);
    }
}

static void serialize_summary(struct cache_entry *entry, void *subject) {
    struct summary_task *task = subject;
    struct summary *summary = task->summary;
    summary->gaps = (uint32_t)serialize_word(entry, summary->gaps);
    summary->blocks = (uint32_t)serialize_word(entry, summary->blocks);
    summary->warp_events = serialize_word(entry, summary->warp_events);
    summary->sync = (enum sync)serialize_bounded(entry, summary->sync, SYNC_CLOCKS + 1);
    summary->has_fences = serialize_word(entry, summary->has_fences);
    summary->has_cluster_barriers = serialize_word(entry, summary->has_cluster_barriers);
    task->history->is_near_damage |= serialize_word(entry, task->history->is_near_damage);
    summary->has_block_twice = serialize_word(entry, summary->has_block_twice);
    serialize_bytes(entry, &summary->shared, sizeof summary->shared);
    serialize_bytes(entry, &summary->events, sizeof summary->events);
    for (size_t list = 0; list < LIST_FREES; list++)
        serialize_ranges(entry, list_of(summary, list));
    if (task->task.launch->kernel->has_compare_and_swap)
        serialize_feeds(entry, task->table);
    serialize_word(entry,
                   0); /* Released shards have a flag here, and a signature for each block. */
    while (serialize_more(entry, false))
        serialize_bytes(entry, &(struct digest){0}, sizeof(struct digest));
    if (!serialize_has_rest(entry)) {
        summary->has_wide_releases = true;
        return;
    }
    summary->has_wide_releases = serialize_word(entry, summary->has_wide_releases);
    summary->malloc_bytes = serialize_word(entry, summary->malloc_bytes);
    serialize_ranges(entry, &summary->frees);
    serialize_ranges(entry, &summary->crossed);
    serialize_ranges(entry, &summary->mixed);
    serialize_ranges(entry, &summary->non_coherent);
    FOR_EACH_SERIALIZED (entry, buffer, summary->buffers.list)
        serialize_bytes(entry, buffer, sizeof *buffer);
    FOR_EACH_SERIALIZED (entry, run, summary->signatures)
        serialize_bytes(entry, run, sizeof *run);
    summary->are_blocks_apart = serialize_word(entry, summary->are_blocks_apart);
    FOR_EACH_SERIALIZED (entry, run, summary->areas)
        serialize_bytes(entry, run, sizeof *run);
    FOR_EACH_SERIALIZED (entry, bits, summary->steady_sites)
        *bits = (uint8_t)serialize_word(entry, *bits);
}

static struct digest key_of_summary(const struct launch *launch) {
    return entry_key("survey", &launch->trace_digest, 1); /* The word that released shards have. */
}

static void examine(void *state, unsigned worker, const struct block *block, void *result) {
    struct summarizer *summarizer = &((struct summary_pass *)state)->workers[worker];
    *(struct block_summary *)result = summarize_block(summarizer, worker, block);
}

static void collect_lists(struct summary_pass *pass, struct summary_task *task,
                          const struct block_summary *block) {
    const struct summarizer *worker = &pass->workers[block->worker];
    for (size_t list = 0, next = block->first_range; list < LIST_COUNT; list++) {
        if (!block->range_counts[list])
            continue;
        task->gathering->range_batches[list].cover = list_of(task->summary, list);
        range_batch_add(&pass->pending, &task->gathering->range_batches[list],
                        &worker->batch_ranges.items[next], block->range_counts[list]);
        next += block->range_counts[list];
    }
    for (uint32_t i = 0; i < block->feed_count; i++) {
        struct feed feed = worker->batch_feeds.items[block->first_feed + i];
        add_feed(task->table, feed.load, feed.swap + 1);
    }
}

static void gather_extents(const struct summary_pass *pass, const struct summary_task *task,
                           const struct block_summary *block) {
    const struct summarizer *worker = &pass->workers[block->worker];
    for (uint32_t i = 0; i < block->extent_count; i++) {
        const struct site_extent *own = &worker->batch_extents.items[block->first_extent + i];
        struct range *all = &task->gathering->extents[own->site];
        *all = all->end ? hull(*all, own->extent) : own->extent;
    }
}

static struct range_slice ranges_of(const struct summary_pass *pass,
                                    const struct block_summary *block, size_t list) {
    size_t first = block->first_range;
    for (size_t before = 0; before < list; before++)
        first += block->range_counts[before];
    const struct range *all = pass->workers[block->worker].batch_ranges.items;
    return (struct range_slice){all ? all + first : NULL, block->range_counts[list]};
}

static void gather_signature(const struct summary_pass *pass, struct summary_task *task,
                             uint32_t block, const struct block_summary *found) {
    struct gathering *gathering = task->gathering;
    if (block > 2 * (uint64_t)task->summary->blocks + MAX_BLOCKS_AHEAD) {
        gathering->classes.lacks_class = true;
        return;
    }
    while (gathering->signatures.count <= block)
        PUSH(gathering->signatures) = (struct digest){0};
    task->summary->has_block_twice |= gathering->signatures.items[block].low != 0;
    gathering->signatures.items[block] = found->totals.inner;
    count_block(&gathering->classes, block, &found->block_class,
                ranges_of(pass, found, FOOTPRINT_READS), ranges_of(pass, found, FOOTPRINT_WRITES));
}

static void keep_signatures(const struct summary_task *task) {
    struct summary *summary = task->summary;
    struct gathering *gathering = task->gathering;
    judge_classes(&gathering->classes, summary);
    for (uint32_t block = 0; block < gathering->signatures.count; block++) {
        struct digest signature = has_classes(summary)
                                      ? class_of_block(&gathering->classes, block).id
                                      : gathering->signatures.items[block];
        if (!rt_is_sampled(block, task->task.launch->layout->block_step))
            continue;
        if (!summary->signatures.count ||
            !digests_are_equal(summary->signatures.items[summary->signatures.count - 1].signature,
                               signature))
            PUSH(summary->signatures).signature = signature;
        summary->signatures.items[summary->signatures.count - 1].end = block + UINT64_C(1);
    }
}

static void close_range_batches(struct summary_pass *pass, struct summary_task *task) {
    for (size_t list = 0; task->gathering && list < LIST_COUNT; list++)
        range_batch_close(&pass->pending, &task->gathering->range_batches[list]);
}

static void gather(void *state, const struct block *block, void *result) {
    const struct summary_pass *pass = state;
    struct block_summary *found = result;
    struct summary_task *task = (struct summary_task *)block->task;
    struct summary *summary = task->summary;
    if (!task->gathering)
        task->gathering =
            zeroed(1, sizeof *task->gathering + task->table->sites.count * sizeof(struct range));
    summary->gaps |= found->totals.gaps;
    summary->warp_events += found->totals.warp_events;
    summary->malloc_bytes += found->malloc_bytes;
    task->task.progress.is_too_large |=
        (found->totals.gaps & GAP_TOO_LARGE) || summary->warp_events > decoding_limits.warp_events;
    raise_sync(&summary->sync, found->totals.sync);
    summary->has_fences |= found->totals.has_fences;
    summary->has_wide_releases |= found->totals.has_wide_releases;
    summary->has_cluster_barriers |= found->totals.has_cluster_barriers;
    if (found->totals.shared.end)
        summary->shared = found->totals.shared;
    gather_extents(pass, task, found);
    summary->events = digest_sum(summary->events, found->events);
    gather_signature(pass, task, block->index, found);
    found->is_last = ++summary->blocks == block->launch->layout->recorded_blocks;
}

static bool collect(void *state, const struct block *block, void *result) {
    const struct block_summary *found = result;
    collect_lists(state, (struct summary_task *)block->task, found);
    return found->is_last;
}

/* Its range batches must be closed and merged. */
static void end_gathering(void *tasks, unsigned worker, size_t index) {
    (void)worker;
    struct summary_task *task = (void *)((const struct launch_tasks *)tasks)->list.items[index];
    struct summary *summary = task->summary;
    summary->gaps |= task->task.progress.is_too_large ? GAP_TOO_LARGE : 0;
    if (!task->gathering)
        return;
    summarize_site_extents(summary, task->table, task->gathering->extents);
    find_buffer_uses(summary, task->task.launch->kernel, task->gathering->extents);
    for (size_t list = 0; list < LIST_COUNT; list++) {
        ranges_normalize(list_of(summary, list));
        SHRINK(list_of(summary, list)->list);
    }
    if (has_each_block_once(task->task.launch, summary))
        find_steady_sites(summary, task->table->sites.count, task->gathering->extents);
    if (has_each_block_once(task->task.launch, summary))
        keep_signatures(task);
    SHRINK(summary->crossed.list);
    SHRINK(summary->buffers.list);
    SHRINK(summary->signatures);
    RELEASE(task->gathering->signatures);
    launch_classes_release(&task->gathering->classes);
    discard(task->gathering);
    task->gathering = NULL;
}

static void store_summary(const struct summary_pass *pass, struct summary_task *task) {
    const struct launch *launch = task->task.launch;
    const struct summary *summary = task->summary;
    if (pass->caches_all ||
        (summary->blocks == launch->layout->recorded_blocks && !(summary->gaps & GAP_INCOMPLETE)))
        cache_store(pass->context->cache, key_of_summary(launch), serialize_summary, task);
}

static void finish(void *state, const struct launch_tasks *complete) {
    struct summary_pass *pass = state;
    FOR_EACH (task, complete->list)
        close_range_batches(pass, (struct summary_task *)*task);
    merge_range_batches(&pass->pending, pass->context->threads);
    run_parallel(pass->context->threads, complete->list.count, end_gathering, (void *)complete);
    FOR_EACH (task, complete->list)
        store_summary(pass, (struct summary_task *)*task);
    for (unsigned index = 0; index < pass->context->threads; index++) {
        struct summarizer *worker = &pass->workers[index];
        worker->batch_ranges.count = worker->batch_feeds.count = worker->batch_extents.count = 0;
    }
}

static void note_damage(void *state, const struct rt_chunk *chunk) {
    struct summary_pass *pass = state;
    note_damaged_chunk(&pass->equal, pass->summaries.process, chunk);
}

/* Gives the launch the summary of the one with that index, which if it is its own is a new one. */
static struct summary *share_summary(struct summaries *summaries, const struct launch *launch,
                                     size_t first) {
    assert(first <= launch->index);
    summaries->is_reused[launch->index] = first != launch->index;
    struct summary *summary = summaries->launches[launch->index] =
        first != launch->index ? summaries->launches[first] : zeroed(1, sizeof *summary);
    summary->references++;
    return summary;
}

static void load_or_want(struct summary_pass *pass, const struct launch *launch) {
    struct summary_task task = {{launch},
                                pass->summaries.launches[launch->index],
                                &pass->summaries.tables[launch->kernel->index],
                                &pass->equal.history[launch->index]};
    task.summary->gaps = launch->config->static_gaps;
    if (load_result(pass->context, key_of_summary(launch), serialize_summary, &task))
        task.history->was_read = true;
    else
        PUSH(pass->tasks) = task;
}

static void begin_launch(struct summary_pass *pass, const struct launch *launch) {
    share_summary(&pass->summaries, launch, pass->equal.history[launch->index].first_equal);
    if (!pass->summaries.is_reused[launch->index])
        load_or_want(pass, launch);
}

/* Once the original's summary is complete. `firsts` has the repeats so far, by their moves. */
static void begin_repeat(struct summary_pass *pass, const struct launch *repeat,
                         struct digest_table *firsts) {
    struct summaries *summaries = &pass->summaries;
    const struct launch *original = repeat->original;
    bool reuses = pass->context->reuses || !has_packets(pass->context);
    size_t first = !reuses ? repeat->index
                   : !has_moves(repeat) && repeat->config->aliases == original->config->aliases
                       ? original->index
                       : first_with_digest(firsts, key_of_moves(repeat), repeat->index);
    struct summary *summary = share_summary(summaries, repeat, first);
    if (first != repeat->index)
        return;
    summaries->is_reused[first] =
        reuses && move_summary(summary, summaries->launches[original->index], repeat);
    if (!summaries->is_reused[first])
        load_or_want(pass, repeat);
}

static bool was_read_whole(const struct summary_pass *pass, uint64_t id) {
    const struct launch *launch = find_launch(pass->summaries.process, id);
    return launch && pass->equal.history[launch->index].was_read &&
           !pass->equal.history[launch->index].is_near_damage;
}

/* A chunk holds packets of its first and its last launch, so neither was whole without it. */
static bool *find_unverified_chunks(const struct summary_pass *pass) {
    const struct rt_part *part = pass->summaries.process->part;
    bool *unverified = zeroed(part->chunk_count, sizeof *unverified);
    for (size_t i = 0; i < part->chunk_count; i++)
        unverified[i] = part->chunks[i].last_launch < pass->summaries.process->first_unread &&
                        !pass->equal.sound_chunks[i] &&
                        !(was_read_whole(pass, part->chunks[i].first_launch) &&
                          was_read_whole(pass, part->chunks[i].last_launch));
    return unverified;
}

static void read_launches(struct summary_pass *pass, const bool *unverified) {
    unsigned threads = pass->context->threads;
    pass->workers = zeroed(threads, sizeof *pass->workers);
    for (unsigned worker = 0; worker < threads; worker++)
        pass->workers[worker].reuses = pass->context->reuses;
    struct launch_tasks tasks = {0};
    FOR_EACH (task, pass->tasks)
        PUSH(tasks.list) = &task->task;
    read_blocks(pass->context, pass->summaries.process, &tasks,
                &(struct block_pass){pass, "reading", sizeof(struct block_summary), examine,
                                     collect, finish, .gather = gather, .extra_chunks = unverified,
                                     .note_damage = note_damage});
    tasks.list.count = 0;
    FOR_EACH (task, pass->tasks) {
        if (task->summary->blocks != task->task.launch->layout->recorded_blocks ||
            task->history->is_near_damage || task->task.progress.is_too_large)
            PUSH(tasks.list) = &task->task;
    }
    finish(pass, &tasks);
    RELEASE(tasks.list);
    for (unsigned worker = 0; worker < threads; worker++)
        summarizer_release(&pass->workers[worker]);
    discard(pass->workers);
    RELEASE(pass->tasks);
}

/* Draws the conclusions that need all of the launch's blocks. */
static void complete_summary(const struct launch *launch, struct summary *summary) {
    /* How far such a summary got depends on the number of threads. */
    if (summary->gaps & GAP_TOO_LARGE) {
        summary_clear(summary);
        summary->gaps = launch->kernel->gaps | GAP_TOO_LARGE;
    } else if (summary->blocks != launch->layout->recorded_blocks && !has_failed(launch, summary)) {
        summary->gaps |= GAP_INCOMPLETE;
    }
    for (size_t list = 0; list < LIST_COUNT; list++)
        ranges_normalize(list_of(summary, list));
    KEEP_IF(range, summary->non_coherent.list,
            footprint_may_conflict(&summary->footprint, FOOTPRINT_READS, *range));
    if (summary->sync == SYNC_FLAGS && launch->layout->cluster_blocks > 1)
        summary->sync = SYNC_CLOCKS;
    /* A load may have lost the compare-and-swap that it belongs to. */
    if ((summary->gaps & GAP_INCOMPLETE) &&
        (summary->sync >= SYNC_FLAGS || launch->kernel->has_compare_and_swap))
        summary->gaps |= GAP_BROKEN_ORDER;
}

static void complete_summaries(struct summaries *summaries, bool of_repeats) {
    FOR_EACH (launch, summaries->process->launches) {
        if (!launch->original == of_repeats || summaries->is_reused[launch->index])
            continue;
        complete_summary(launch, summaries->launches[launch->index]);
        ranges_add_all(&summaries->heap, &summaries->launches[launch->index]->heap);
    }
    ranges_normalize(&summaries->heap);
}

static void summarize_recorded(struct summary_pass *pass) {
    FOR_EACH (launch, pass->summaries.process->launches)
        if (!launch->original)
            begin_launch(pass, launch);
    bool *unverified = find_unverified_chunks(pass);
    read_launches(pass, unverified);
    discard(unverified);
    complete_summaries(&pass->summaries, false);
}

static void summarize_repeats(struct summary_pass *pass) {
    struct digest_table firsts = {0};
    FOR_EACH (launch, pass->summaries.process->launches)
        if (launch->original)
            begin_repeat(pass, launch, &firsts);
    digest_table_release(&firsts);
    if (pass->tasks.count)
        read_launches(pass, NULL);
    complete_summaries(&pass->summaries, true);
}

static void report_incomplete(const struct summaries *summaries, struct problems *problems) {
    const struct process *process = summaries->process;
    uint64_t incomplete = 0;
    FOR_EACH (launch, process->launches) {
        uint32_t gaps = summary_of(summaries, launch)->gaps;
        incomplete += (gaps & GAP_INCOMPLETE) && !is_cut_by_limit(launch, gaps);
    }
    if (incomplete)
        add_problem(problems,
                    format_text("%s: events are missing from %" PRIu64
                                " of %zu launches, which were lost or did not end",
                                process->part->name, incomplete, process->launches.count));
}

struct summaries summarize_launches(struct pass_context *context, const struct process *process,
                                    bool caches_all) {
    size_t count = process->launches.count;
    struct summary_pass pass = {context,
                                caches_all,
                                {process, zeroed_long(count, sizeof(struct summary *)),
                                 zeroed_long(count, sizeof(bool)),
                                 make_site_tables(&context->recording->locations, process)},
                                find_equal_packets(context, process)};
    summarize_recorded(&pass);
    summarize_repeats(&pass);
    equal_packets_release(&pass.equal);
    report_incomplete(&pass.summaries, context->problems);
    find_heap_uses(&pass.summaries);
    for (size_t i = 0; i < process->kernels.count; i++)
        group_sites(&pass.summaries.tables[i]);
    return pass.summaries;
}
