/* Gathers exactly what some launches do in some ranges of global memory. Of those that do the same
 * at the same places in their buffers, only the first is read. */
#include "analyzer/checks/between_launches.h"

#include "analyzer/accesses/accesses.h"
#include "analyzer/reader/blocks.h"
#include "analyzer/summary/moves.h"
#include "support/message.h"

struct exact_task {
    struct launch_task task;
    const struct launch_facts *facts;
    struct spans *all;
    const struct site_table *table; /* For compaction. */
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
    struct site_table *tables; /* By the kernel's index. */
};

/* Sites with different pointers are in different groups here, so that each span lies in one buffer
 * and can move with it. The sites themselves are borrowed. */
static const struct site_table *table_by_pointers(const struct exact_pass *pass,
                                                  const struct launch_facts *facts) {
    struct site_table *table = &pass->tables[facts->launch->kernel->index];
    if (table->classes.count)
        return table;
    table->sites = facts->table->sites;
    struct map groups = {0};
    for (size_t i = 0; i < table->sites.count; i++) {
        struct site_class class = facts->table->classes.items[i];
        uint64_t key = (uint64_t)table->sites.items[i].pointer << 32 | class.group;
        if (!map_get(&groups, key))
            map_put(&groups, key, ++table->group_count);
        PUSH(table->classes) = (struct site_class){class.cas, map_get(&groups, key) - 1};
    }
    map_release(&groups);
    return table;
}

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
    compact_grown_spans(&worker->search, result, ((struct exact_task *)block->task)->table);
}

static void examine(void *state, unsigned index, const struct block *block, void *outcome) {
    const struct exact_pass *pass = state;
    struct exact_worker *worker = &pass->workers[index];
    const struct site_table *table = ((struct exact_task *)block->task)->table;
    struct spans *result = outcome;
    block_events_open(&worker->events, block);
    for (unsigned warp = 0; warp < block->launch->layout->warps; warp++) {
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
static struct ranges ranges_near(const struct exact_pass *pass, const struct summary *summary) {
    struct ranges near = {0};
    for (size_t part = 0; part < FOOTPRINT_PARTS; part++)
        ranges_insert_common(&near, &summary->footprint.parts[part], pass->ranges);
    return near;
}

static struct digest key_of_spans(const struct exact_pass *pass, const struct launch_facts *facts) {
    struct ranges near = ranges_near(pass, facts->summary);
    const struct digest inputs[] = {facts->launch->trace_digest,
                                    facts->table->cas_loops,
                                    {pass->keeps_threads, facts->summary->blocks},
                                    digest_of_ranges(&near)};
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
        compact_spans(search, task->all, task->table);
    else if (!pass->keeps_threads)
        compact_grown_spans(search, task->all, task->table);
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

/* Threads are named in the order of the packets, which no digest covers. */
static uint32_t *find_sources(const struct exact_pass *pass, const struct launch_facts *facts,
                              const bool *wanted, size_t count) {
    uint32_t *sources = zeroed_long(count, sizeof *sources);
    struct map of_summaries = {0};
    struct digest_table firsts = {0};
    bool shares = !pass->keeps_threads && (pass->context->reuses || !has_packets(pass->context));
    for (uint32_t i = 0; i < count; i++) {
        if (!wanted[i])
            continue;
        if (shares && !map_get(&of_summaries, (uintptr_t)facts[i].summary)) {
            struct ranges near = ranges_near(pass, facts[i].summary);
            map_put(&of_summaries, (uintptr_t)facts[i].summary,
                    1 + (uint32_t)first_with_digest(&firsts, key_of_accesses(&facts[i], &near), i));
            RELEASE(near.list);
        }
        sources[i] = shares ? map_get(&of_summaries, (uintptr_t)facts[i].summary) : i + 1;
    }
    map_release(&of_summaries);
    digest_table_release(&firsts);
    return sources;
}

static int compare_spans(const void *left, const void *right, void *task) {
    const struct site_table *table = ((const struct exact_task *)task)->table;
    const struct span *a = left;
    const struct span *b = right;
    int order = COMPARE(a->start, b->start);
    return order ? order : COMPARE(usage_class(table, a->usage), usage_class(table, b->usage));
}

struct exact_accesses gather_exact_accesses(struct pass_context *context,
                                            const struct process *process,
                                            const struct launch_facts *facts, const bool *wanted,
                                            const struct ranges *ranges, bool keeps_threads) {
    struct exact_pass pass = {context, ranges, keeps_threads,
                              .tables = zeroed(process->kernels.count, sizeof *pass.tables)};
    struct spans *spans = zeroed(process->launches.count, sizeof *spans);
    uint32_t *sources = find_sources(&pass, facts, wanted, process->launches.count);
    VECTOR(struct exact_task) tasks = {0};
    for (size_t i = 0; i < process->launches.count; i++)
        if (sources[i] == i + 1 && facts[i].summary->blocks)
            PUSH(tasks) = (struct exact_task){
                {facts[i].launch}, &facts[i], &spans[i], table_by_pointers(&pass, &facts[i])};
    struct launch_tasks to_read = {0};
    FOR_EACH (task, tasks)
        if (!load_result(context, key_of_spans(&pass, task->facts), serialize_spans, task))
            PUSH(to_read.list) = &task->task;
    read_launches(&pass, process, &to_read);
    FOR_EACH (task, tasks) /* The order of the blocks must not show. */
        if (!keeps_threads && task->all->list.count)
            qsort_r(task->all->list.items, task->all->list.count, sizeof(struct span),
                    compare_spans, task);
    for (size_t i = 0; i < process->kernels.count; i++)
        RELEASE(pass.tables[i].classes);
    discard(pass.tables);
    RELEASE(to_read.list);
    RELEASE(tasks);
    return (struct exact_accesses){process, facts, sources, spans};
}

const struct spans *exact_accesses_of(struct exact_accesses *exact, const struct launch *launch) {
    uint32_t source = exact->sources[launch->index];
    exact->moved.list.count = 0;
    if (!source)
        return &exact->moved;
    const struct launch_facts *from = &exact->facts[source - 1];
    const struct launch_facts *to = &exact->facts[launch->index];
    if (from->summary == to->summary)
        return &exact->spans[source - 1];
    APPEND(exact->moved.list, exact->spans[source - 1].list);
    FOR_EACH (span, exact->moved.list) {
        uint64_t distance = distance_of_buffer(usage_site(to->table, span->usage)->pointer,
                                               &from->summary->buffers, &to->summary->buffers);
        span->start += distance;
        span->end += distance;
    }
    sort_spans(&exact->search, &exact->moved);
    return &exact->moved;
}

void exact_accesses_release(struct exact_accesses *exact) {
    for (size_t i = 0; i < exact->process->launches.count; i++)
        if (exact->sources[i] == i + 1)
            RELEASE(exact->spans[i].list);
    discard(exact->spans);
    discard(exact->sources);
    RELEASE(exact->moved.list);
    overlap_search_release(&exact->search);
}
