/* The summary pass. It decodes every event of a process, and finds for each launch whether the
 * trace holds all of it, its footprint, its shared memory and how it synchronises; and for each
 * kernel which loads belong to a compare-and-swap loop. */
#include "analyzer/model/repeats.h"
#include "analyzer/summary/moves.h"
#include "analyzer/summary/summary_task.h"

#include <inttypes.h>

struct summary_pass {
    struct pass_context *context;
    bool caches_all;
    struct summaries summaries;
    struct equal_packets equal;
    VECTOR(struct summary_task) tasks;
    struct gatherer gatherer;
};

static void examine(void *state, unsigned worker, const struct block *block, void *result) {
    struct summarizer *summarizer = &((struct summary_pass *)state)->gatherer.workers[worker];
    *(struct block_summary *)result = summarize_block(summarizer, worker, block);
}

static void gather(void *state, const struct block *block, void *result) {
    gather_block(&((struct summary_pass *)state)->gatherer, block, result);
}

static bool collect(void *state, const struct block *block, void *result) {
    return collect_block(&((struct summary_pass *)state)->gatherer, block, result);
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
    end_gatherings(&pass->gatherer, complete, pass->context->threads);
    FOR_EACH (task, complete->list)
        store_summary(pass, (struct summary_task *)*task);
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
    pass->gatherer.workers = zeroed(threads, sizeof *pass->gatherer.workers);
    for (unsigned worker = 0; worker < threads; worker++)
        pass->gatherer.workers[worker].reuses = pass->context->reuses;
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
        summarizer_release(&pass->gatherer.workers[worker]);
    discard(pass->gatherer.workers);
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
