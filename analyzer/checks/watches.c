#include "analyzer/checks/watches.h"

#include "analyzer/accesses/accesses.h"
#include "analyzer/accesses/compaction.h"
#include "analyzer/cache/results.h"
#include "analyzer/reader/wanted_chunks.h"
#include "support/message.h"

struct watcher {
    struct streams streams;
    struct overlap_search search;
    struct spans expanded;
};

struct watching {
    struct notebook *notebook;
    struct watch *watches;
    struct watcher *workers;
    bool keeps_threads;
};

struct watch *watches_create(const struct process *process) {
    return zeroed(process->launches.count, sizeof(struct watch));
}

void watches_free(struct watch *watches, const struct process *process) {
    for (size_t i = 0; i < process->launches.count; i++)
        RELEASE(watches[i].spans.list);
    discard(watches);
}

static bool wants(void *context, const struct launch *launch) {
    const struct watch *watch = watch_of(((const struct watching *)context)->watches, launch);
    return watch->ranges && launch->blocks_seen && !watch->is_recalled;
}

static void watch_access(const struct watching *watching, struct watcher *watcher,
                         const struct block *block, const struct access *access,
                         struct watch *result) {
    watcher->expanded.list.count = 0;
    add_joint_spans(&watcher->expanded, access, 0, block->index);
    FOR_EACH (span, watcher->expanded.list) {
        if (!watching->keeps_threads)
            span->thread = span->step = 0;
        if (ranges_touch(result->ranges, range_of_span(span)))
            PUSH(result->spans.list) = *span;
    }
    compact_grown_spans(&watcher->search, &result->spans, &result->compacted,
                        block->launch->kernel);
}

static void examine(void *context, unsigned worker, const struct block *block, void *outcome) {
    const struct watching *watching = context;
    struct watcher *watcher = &watching->workers[worker];
    const struct kernel *kernel = block->launch->kernel;
    struct watch *result = outcome;
    result->ranges = watch_of(watching->watches, block->launch)->ranges;
    streams_open(&watcher->streams, block);
    for (unsigned warp = 0; warp < warps_per_block(block->launch); warp++) {
        uint32_t site = NO_SITE;
        for (const struct rt_event *event; (event = next_event(&watcher->streams, warp, &site));) {
            if (event->kind != RT_EVENT_ACCESS || site == NO_SITE ||
                (event->flags & RT_ACCESS_SHARED) ||
                is_part_of_atomic(kernel, &kernel->sites.items[site]) ||
                !ranges_touch(result->ranges, extent_of_event(event)))
                continue;
            for (uint32_t bytes = certain_bytes(&kernel->sites.items[site], event); bytes;) {
                struct access access = next_access(
                    event, usage_of(site, mode_of(&kernel->sites.items[site], event->flags)), warp,
                    &bytes);
                watch_access(watching, watcher, block, &access, result);
            }
        }
    }
    compact_spans(&watcher->search, &result->spans, kernel);
}

static void carry_watch(struct note *note, void *subject) {
    struct watch *watch = subject;
    carry_spans(note, watch->launch->kernel, &watch->spans);
}

/* Of the ranges, only what the launch comes near counts, so that they may grow elsewhere. */
static struct digest key_of_watch(const struct watching *watching, const struct watch *watch) {
    const struct launch *launch = watch->launch;
    struct ranges near = {0};
    for (size_t part = 0; watching->notebook && part < FOOTPRINT_PARTS; part++)
        ranges_insert_common(&near, &launch->footprint.parts[part], watch->ranges);
    const struct digest inputs[] = {
        launch->origin,
        launch->kernel->feeds,
        {watching->keeps_threads, launch->blocks_seen},
        digest_of(near.list.items, near.list.count * sizeof *near.list.items)};
    RELEASE(near.list);
    return key_for("watch", inputs, COUNT_OF(inputs));
}

static void collect(void *context, const struct block *block, void *outcome) {
    const struct watching *watching = context;
    struct watch *result = outcome;
    struct watch *watch = watch_of(watching->watches, block->launch);
    FOR_EACH (span, result->spans.list)
        PUSH(watch->spans.list) = *span;
    RELEASE(result->spans.list);
    struct overlap_search *search = &watching->workers[0].search;
    bool is_last = ++watch->blocks_seen == block->launch->blocks_seen;
    if (!watching->keeps_threads && is_last)
        compact_spans(search, &watch->spans, block->launch->kernel);
    else if (!watching->keeps_threads)
        compact_grown_spans(search, &watch->spans, &watch->compacted, block->launch->kernel);
    if (is_last)
        remember(watching->notebook, key_of_watch(watching, watch), carry_watch, watch);
}

void fill_watches(struct replay *replay, struct process *process, struct watch *watches,
                  bool keeps_threads) {
    struct watching watching = {replay->notebook, watches, .keeps_threads = keeps_threads};
    bool any = false;
    FOR_EACH (launch, process->launches) {
        struct watch *watch = watch_of(watches, launch);
        watch->launch = launch;
        watch->is_recalled =
            wants(&watching, launch) &&
            recall(replay->notebook, key_of_watch(&watching, watch), carry_watch, watch);
        any |= wants(&watching, launch);
    }
    if (!any)
        return;
    watching.workers = zeroed(replay->threads, sizeof *watching.workers);
    struct pass pass = {
        .context = &watching,
        .result_size = sizeof(struct watch),
        .wants = wants,
        .examine = examine,
        .collect = collect,
        .activity = "comparing launches",
    };
    replay_wanted_chunks(replay, process, &pass);
    for (unsigned worker = 0; worker < replay->threads; worker++) {
        streams_release(&watching.workers[worker].streams);
        overlap_search_release(&watching.workers[worker].search);
        RELEASE(watching.workers[worker].expanded.list);
    }
    discard(watching.workers);
}
