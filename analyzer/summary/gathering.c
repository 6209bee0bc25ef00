/* Joins the summaries of a launch's blocks into its own. */
#include "analyzer/base/parallel.h"
#include "analyzer/summary/summary_task.h"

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

static void collect_lists(struct gatherer *gatherer, struct summary_task *task,
                          const struct block_summary *block) {
    const struct summarizer *worker = &gatherer->workers[block->worker];
    for (size_t list = 0, next = block->first_range; list < LIST_COUNT; list++) {
        if (!block->range_counts[list])
            continue;
        task->gathering->range_batches[list].cover = list_of(task->summary, list);
        range_batch_add(&gatherer->pending, &task->gathering->range_batches[list],
                        &worker->batch_ranges.items[next], block->range_counts[list]);
        next += block->range_counts[list];
    }
    for (uint32_t i = 0; i < block->feed_count; i++) {
        struct feed feed = worker->batch_feeds.items[block->first_feed + i];
        set_feed(task->table, feed.load, feed.swap + 1);
    }
}

static void gather_extents(const struct gatherer *gatherer, const struct summary_task *task,
                           const struct block_summary *block) {
    const struct summarizer *worker = &gatherer->workers[block->worker];
    for (uint32_t i = 0; i < block->extent_count; i++) {
        const struct site_extent *own = &worker->batch_extents.items[block->first_extent + i];
        struct range *all = &task->gathering->extents[own->site];
        *all = all->end ? hull(*all, own->extent) : own->extent;
    }
}

static struct range_slice ranges_of(const struct gatherer *gatherer,
                                    const struct block_summary *block, size_t list) {
    size_t first = block->first_range;
    for (size_t before = 0; before < list; before++)
        first += block->range_counts[before];
    const struct range *all = gatherer->workers[block->worker].batch_ranges.items;
    return (struct range_slice){all ? all + first : NULL, block->range_counts[list]};
}

static void gather_signature(const struct gatherer *gatherer, struct summary_task *task,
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
                ranges_of(gatherer, found, FOOTPRINT_READS),
                ranges_of(gatherer, found, FOOTPRINT_WRITES));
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

static void close_range_batches(struct gatherer *gatherer, struct summary_task *task) {
    for (size_t list = 0; task->gathering && list < LIST_COUNT; list++)
        range_batch_close(&gatherer->pending, &task->gathering->range_batches[list]);
}

void gather_block(const struct gatherer *gatherer, const struct block *block,
                  struct block_summary *found) {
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
    gather_extents(gatherer, task, found);
    summary->events = digest_sum(summary->events, found->events);
    gather_signature(gatherer, task, block->index, found);
    found->is_last = ++summary->blocks == block->launch->layout->recorded_blocks;
}

bool collect_block(struct gatherer *gatherer, const struct block *block,
                   const struct block_summary *found) {
    collect_lists(gatherer, (struct summary_task *)block->task, found);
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
    if (has_each_block_once(task->task.launch, summary)) {
        find_steady_sites(summary, task->table->sites.count, task->gathering->extents);
        keep_signatures(task);
    }
    SHRINK(summary->crossed.list);
    SHRINK(summary->buffers.list);
    SHRINK(summary->signatures);
    RELEASE(task->gathering->signatures);
    launch_classes_release(&task->gathering->classes);
    discard(task->gathering);
    task->gathering = NULL;
}

void end_gatherings(struct gatherer *gatherer, const struct launch_tasks *ended, unsigned threads) {
    FOR_EACH (task, ended->list)
        close_range_batches(gatherer, (struct summary_task *)*task);
    merge_range_batches(&gatherer->pending, threads);
    run_parallel(threads, ended->list.count, end_gathering, (void *)ended);
    for (struct summarizer *worker = gatherer->workers; worker < gatherer->workers + threads;
         worker++)
        worker->batch_ranges.count = worker->batch_feeds.count = worker->batch_extents.count = 0;
}
