/* Gathers exactly what some launches do in some ranges of global memory. */
#include "analyzer/checks/between_launches.h"

#include "analyzer/accesses/accesses.h"
#include "analyzer/reader/blocks.h"
#include "support/message.h"

struct exact_task {
    struct launch_task task;
    const struct launch_facts *facts;
    struct spans *all;
    uint32_t blocks;
};

struct exact_worker {
    struct block_events events;
    struct overlap_search search;
    struct spans expanded;
};

struct exact_pass {
    struct pass_context *context;
    const struct ranges *ranges;
    bool keeps_threads;
    struct exact_worker *workers;
};

static void add_access(const struct exact_pass *pass, struct exact_worker *worker,
                       const struct block *block, const struct access *access,
                       struct spans *result) {
    worker->expanded.list.count = 0;
    add_joint_spans(&worker->expanded, access, 0, block->index);
    FOR_EACH (span, worker->expanded.list) {
        if (!pass->keeps_threads)
            span->thread = span->step = 0;
        if (ranges_overlap(pass->ranges, range_of_span(span)))
            PUSH(result->list) = *span;
    }
    compact_grown_spans(&worker->search, result, ((struct exact_task *)block->task)->facts->table);
}

static void examine(void *state, unsigned index, const struct block *block, void *outcome) {
    const struct exact_pass *pass = state;
    struct exact_worker *worker = &pass->workers[index];
    const struct site_table *table = ((struct exact_task *)block->task)->facts->table;
    struct spans *result = outcome;
    block_events_open(&worker->events, block);
    for (unsigned warp = 0; warp < block->launch->layout.warps; warp++) {
        uint32_t site = NO_SITE;
        for (const struct rt_event *event; (event = next_event(&worker->events, warp, &site));) {
            if (event->kind != RT_EVENT_ACCESS || site == NO_SITE ||
                (event->flags & RT_ACCESS_SHARED))
                continue;
            uint32_t usage = usage_of(site, mode_of(&table->sites.items[site], event->flags));
            if (is_part_of_atomic(table, usage) ||
                !ranges_overlap(pass->ranges, extent_of_event(event)))
                continue;
            for (uint32_t bytes = certain_bytes(&table->sites.items[site], event); bytes;) {
                struct access access = next_access(event, usage, warp, &bytes);
                add_access(pass, worker, block, &access, result);
            }
        }
    }
    compact_spans(&worker->search, result, table);
}

static void serialize_spans(struct cache_entry *entry, void *subject) {
    struct exact_task *task = subject;
    uint32_t usages = usage_of((uint32_t)task->facts->table->sites.count, MODE_READ);
    FOR_EACH_SERIALIZED (entry, span, task->all->list) {
        serialize_bytes(entry, span, sizeof *span);
        span->usage = (uint32_t)serialize_bounded(entry, span->usage, usages);
    }
}

/* Of the ranges, only what lies in the launch's footprint counts, so that they may grow elsewhere.
 */
static struct digest key_of_spans(const struct exact_pass *pass, const struct launch_facts *facts) {
    struct ranges near = {0};
    for (size_t part = 0; pass->context->cache && part < FOOTPRINT_PARTS; part++)
        ranges_insert_common(&near, &facts->summary->footprint.parts[part], pass->ranges);
    const struct digest inputs[] = {
        facts->launch->trace_digest,
        facts->table->cas_loops,
        {pass->keeps_threads, facts->summary->blocks},
        digest_of(near.list.items, near.list.count * sizeof *near.list.items)};
    RELEASE(near.list);
    return entry_key("watch", inputs, COUNT_OF(inputs)); /* The name in released shards. */
}

static bool collect(void *state, const struct block *block, void *outcome) {
    const struct exact_pass *pass = state;
    struct spans *result = outcome;
    struct exact_task *task = (struct exact_task *)block->task;
    APPEND(task->all->list, result->list);
    RELEASE(result->list);
    struct overlap_search *search = &pass->workers[0].search;
    bool is_last = ++task->blocks == task->facts->summary->blocks;
    if (!pass->keeps_threads && is_last)
        compact_spans(search, task->all, task->facts->table);
    else if (!pass->keeps_threads)
        compact_grown_spans(search, task->all, task->facts->table);
    if (is_last)
        cache_store(pass->context->cache, key_of_spans(pass, task->facts), serialize_spans, task);
    return is_last;
}

static void read_launches(struct exact_pass *pass, const struct process *process,
                          const struct launch_tasks *tasks) {
    unsigned threads = tasks->list.count ? pass->context->threads : 0;
    pass->workers = zeroed(threads, sizeof *pass->workers);
    read_blocks(
        pass->context, process, tasks,
        &(struct block_pass){pass, "comparing launches", sizeof(struct spans), examine, collect});
    for (struct exact_worker *worker = pass->workers; worker < pass->workers + threads; worker++) {
        block_events_release(&worker->events);
        overlap_search_release(&worker->search);
        RELEASE(worker->expanded.list);
    }
    discard(pass->workers);
}

struct spans *gather_exact_accesses(struct pass_context *context, const struct process *process,
                                    const struct launch_facts *facts, const bool *wanted,
                                    const struct ranges *ranges, bool keeps_threads) {
    struct exact_pass pass = {context, ranges, keeps_threads};
    struct spans *spans = zeroed(process->launches.count, sizeof *spans);
    VECTOR(struct exact_task) tasks = {0};
    for (size_t i = 0; i < process->launches.count; i++)
        if (wanted[i] && facts[i].summary->blocks)
            PUSH(tasks) = (struct exact_task){{facts[i].launch}, &facts[i], &spans[i]};
    struct launch_tasks to_read = {0};
    FOR_EACH (task, tasks)
        if (!load_result(context, key_of_spans(&pass, task->facts), serialize_spans, task))
            PUSH(to_read.list) = &task->task;
    read_launches(&pass, process, &to_read);
    RELEASE(to_read.list);
    RELEASE(tasks);
    return spans;
}

void exact_accesses_free(struct spans *spans, const struct process *process) {
    for (size_t i = 0; i < process->launches.count; i++)
        RELEASE(spans[i].list);
    discard(spans);
}
