#include "analyzer/summary/block_summary.h"

#include "analyzer/decode/claims.h"
#include "analyzer/decode/passages.h"
#include "analyzer/model/footprint.h"
#include "analyzer/model/limits.h"
#include "analyzer/reader/blocks.h"

enum {
    RECENT_LOADS = 8,
};

struct recent_loads {
    struct recent_load {
        struct rt_shape shape;
        uint64_t address;
        uint32_t site;
        uint8_t flags;
    } loads[RECENT_LOADS];
    size_t count;
};

static void add_feed(struct summarizer *summarizer, struct feed feed) {
    for (size_t i = summarizer->batch_feeds.count; i-- > summarizer->block.first_feed;)
        if (summarizer->batch_feeds.items[i].load == feed.load)
            return;
    PUSH(summarizer->batch_feeds) = feed;
}

/* The load that feeds a compare-and-swap is the last one by that lane of that address. */
static void find_feed(struct summarizer *summarizer, const struct recent_loads *recent,
                      const struct rt_event *swap, uint32_t site) {
    unsigned lane = (unsigned)__builtin_ctz(swap->shape.lanes);
    for (size_t back = 1; back <= RECENT_LOADS && back <= recent->count; back++) {
        const struct recent_load *load = &recent->loads[(recent->count - back) % RECENT_LOADS];
        if ((load->shape.lanes >> lane & 1) && !((load->flags ^ swap->flags) & RT_ACCESS_SHARED) &&
            load->address + (uint64_t)rt_lane_offset(&load->shape, lane) == swap->address) {
            add_feed(summarizer, (struct feed){load->site, site});
            return;
        }
    }
}

static bool publishes(const struct site *site) {
    return (site->operation == RT_OP_STORE && site->scope) || (site->flags & RT_SITE_EXCHANGE);
}

static bool needs_clocks(const struct site *site) {
    return site->flags & (RT_SITE_TRANSFER | RT_SITE_MATRIX | RT_SITE_BULK_GROUP);
}

static struct range shared_memory_of(const struct kernel *kernel, uint32_t dynamic_bytes) {
    return (struct range){kernel->shared_start,
                          kernel->shared_end + dynamic_bytes + kernel->shared_slack};
}

static void summarize_access(struct summarizer *summarizer, struct recent_loads *recent,
                             const struct rt_event *event, uint32_t index) {
    const struct kernel *kernel = summarizer->streams.kernel;
    const struct site *site = &kernel->sites.items[index];
    if (!(event->flags & RT_ACCESS_SHARED)) {
        struct range extent = extent_of_event(event);
        ranges_add(&summarizer->lists[footprint_part_of(site, event->flags)], extent);
        if (may_poll(site))
            ranges_add(&summarizer->lists[LIST_POLLED], extent);
        if (publishes(site))
            ranges_add(&summarizer->lists[LIST_PUBLISHED], extent);
    }
    if (needs_clocks(site))
        summarizer->block.sync = SYNC_CLOCKS;
    /* Only new shapes stand in the order of execution; runs grow out of turn. */
    if (site->operation == RT_OP_COMPARE_AND_SWAP && !event->continues)
        find_feed(summarizer, recent, event, index);
    else if (site->operation == RT_OP_LOAD && kernel->has_compare_and_swap)
        recent->loads[recent->count++ % RECENT_LOADS] =
            (struct recent_load){event->shape, event->address, index, event->flags};
}

static inline enum sync sync_of(const struct rt_event *event) {
    switch (event->kind) {
    case RT_EVENT_ACCESS:
        return (event->flags & RT_ACCESS_SHARED) && names_peer(event) ? SYNC_CLOCKS : SYNC_BARRIERS;
    case RT_EVENT_FENCE:
    case RT_EVENT_PROXY_FENCE:
        return SYNC_BARRIERS;
    case RT_EVENT_PUBLISH:
    case RT_EVENT_OBSERVE:
        return SYNC_FLAGS;
    default:
        return event->kind >= RT_EVENT_ARRIVE ? SYNC_CLOCKS : SYNC_BARRIERS;
    }
}

static struct known_passage weave_passage(struct weaver *weaver, struct digest digest) {
    struct known_passage passage = {digest};
    uint32_t site = NO_SITE;
    for (const struct rt_event *event; (event = weaver_next_in_passage(weaver, &site));) {
        passage.warp_events += event->count;
        raise_sync(&passage.sync, sync_of(event));
        if (site == NO_SITE)
            passage.gaps |= GAP_UNKNOWN_SITE;
        else if (needs_clocks(&weaver->kernel->sites.items[site]))
            passage.sync = SYNC_CLOCKS;
    }
    if (weaver->is_damaged)
        passage.digest.high = ~digest.high; /* The next weaver must meet the damage too. */
    return passage;
}

/* The digests are the same whether this worker knows the passage or not. */
static void summarize_passage(struct summarizer *summarizer, struct weaver *weaver) {
    struct digest digest = digest_of_passage(&summarizer->passage_digester, weaver);
    digest_passage(&summarizer->digester, digest);
    struct known_passage *known = &summarizer->passages[digest.low % KNOWN_PASSAGES];
    if (summarizer->reuses && digests_are_equal(known->digest, digest))
        weaver_skip_passage(weaver);
    else
        *known = weave_passage(weaver, digest);
    summarizer->block.warp_events += known->warp_events;
    summarizer->block.gaps |= known->gaps;
    raise_sync(&summarizer->block.sync, known->sync);
}

/* Loads that may feed a compare-and-swap are needed one by one. */
static bool is_in_passage(const struct streams *streams, const struct warp_stream *stream) {
    return stream->is_logged && weaver_passage_steps(&stream->weaver) >= MIN_PASSAGE_STEPS &&
           stream->tensor.stage == TENSOR_DONE && !streams->kernel->has_compare_and_swap;
}

static void summarize_event(struct summarizer *summarizer, struct recent_loads *recent,
                            const struct rt_event *event, uint32_t site) {
    struct block_summary *summary = &summarizer->block;
    digest_event(&summarizer->digester, event, site);
    summary->warp_events += event->kind == RT_EVENT_ACCESS ? event->count : 1;
    raise_sync(&summary->sync, sync_of(event));
    summary->has_fences |=
        event->kind == RT_EVENT_FENCE || (event->kind == RT_EVENT_PUBLISH && event->argument);
    summary->has_cluster_barriers |= event->kind == RT_EVENT_CLUSTER_WAIT;
    if (event->kind > RT_EVENT_AWAIT_BULK)
        summary->gaps |= GAP_NEWER_FEATURE;
    else if (site == NO_SITE && event->kind <= RT_EVENT_BARRIER)
        summary->gaps |= GAP_UNKNOWN_SITE;
    else if (event->kind == RT_EVENT_ACCESS)
        summarize_access(summarizer, recent, event, site);
    else if (is_unfollowed_tensor_copy(event))
        summary->gaps |= GAP_TENSOR_MAP;
    else if (event->kind == RT_EVENT_BARRIER)
        recent->count = 0;
    else if (event->kind == RT_EVENT_MALLOC && event->operands[0])
        ranges_add(&summarizer->lists[LIST_HEAP],
                   (struct range){event->operands[0], event->operands[0] + event->operands[1]});
    else if (event->kind == RT_EVENT_DYNAMIC_SHARED)
        summary->shared = shared_memory_of(summarizer->streams.kernel, event->argument);
}

static void summarize_warp(struct summarizer *summarizer, unsigned warp) {
    struct block_summary *summary = &summarizer->block;
    struct streams *streams = &summarizer->streams;
    struct recent_loads recent;
    recent.count = 0;
    uint32_t site = NO_SITE;
    for (const struct rt_event *event; summary->warp_events <= limits.warp_events &&
                                       (event = next_event(streams, warp, &site));) {
        summarize_event(summarizer, &recent, event, site);
        if (is_in_passage(streams, &streams->warps[warp]))
            summarize_passage(summarizer, &streams->warps[warp].weaver);
    }
    digest_end_of_warp(&summarizer->digester, streams->warps[warp].whole);
    if (!streams->warps[warp].whole)
        summary->gaps |= GAP_INCOMPLETE;
}

static void keep_lists(struct summarizer *summarizer) {
    for (size_t list = 0; list < LIST_COUNT; list++) {
        struct ranges *ranges = &summarizer->lists[list];
        ranges_settle(ranges);
        FOR_EACH (range, ranges->list)
            PUSH(summarizer->batch_ranges) = *range;
        summarizer->block.range_counts[list] = (uint32_t)ranges->list.count;
        ranges->list.count = 0;
    }
    summarizer->block.feed_count =
        (uint32_t)(summarizer->batch_feeds.count - summarizer->block.first_feed);
}

struct block_summary summarize_block(struct summarizer *summarizer, unsigned worker,
                                     const struct block *block) {
    summarizer->block = (struct block_summary){.worker = worker,
                                               .first_range = summarizer->batch_ranges.count,
                                               .first_feed = summarizer->batch_feeds.count};
    streams_open(&summarizer->streams, block);
    unsigned warps = warps_per_block(block->launch);
    if (block->task->is_too_large || block_claims_too_much(&summarizer->streams, warps))
        summarizer->block.gaps |= GAP_TOO_LARGE;
    else
        for (unsigned warp = 0; warp < warps; warp++)
            summarize_warp(summarizer, warp);
    keep_lists(summarizer);
    summarizer->block.digests = digest_end_of_block(&summarizer->digester, block->index);
    return summarizer->block;
}

void summarizer_release(struct summarizer *summarizer) {
    for (size_t list = 0; list < LIST_COUNT; list++)
        RELEASE(summarizer->lists[list].list);
    RELEASE(summarizer->batch_ranges);
    RELEASE(summarizer->batch_feeds);
    streams_release(&summarizer->streams);
}
