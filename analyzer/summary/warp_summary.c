/* What the events of one warp add to the summary of its block. */
#include "analyzer/summary/block_summary.h"

#include "analyzer/model/footprint.h"

enum {
    MIN_SEGMENT_STEPS = 4, /* Fewer are cheaper to decode than to look up. */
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

static void extend_site(struct summarizer *summarizer, uint32_t site, struct range extent) {
    struct range *known = &summarizer->extents.items[site];
    if (!known->end) {
        PUSH(summarizer->batch_extents) = (struct site_extent){site};
        known->start = extent.start;
    }
    *known = hull(*known, extent);
}

static void summarize_heap_call(struct summarizer *summarizer, const struct rt_event *event) {
    uint64_t start = event->operands[0];
    bool frees = event->kind == RT_EVENT_FREE;
    uint64_t size = frees ? 1 : event->operands[1];
    if (!start)
        return;
    ranges_add(&summarizer->lists[frees ? LIST_FREES : LIST_HEAP],
               (struct range){start, start + size});
    summarizer->block.malloc_bytes += frees ? 0 : size;
}

static void summarize_global_access(struct summarizer *summarizer,
                                    const struct global_access *access) {
    const struct site *site = &summarizer->events.kernel->sites.items[access->site];
    digest_address(&summarizer->digester, access->address);
    ranges_add(&summarizer->lists[footprint_part_of(site, access->flags)], access->extent);
    extend_site(summarizer, access->site, access->extent);
    if (may_poll(site))
        ranges_add(&summarizer->lists[LIST_POLLED], access->extent);
    if (publishes(site))
        ranges_add(&summarizer->lists[LIST_PUBLISHED], access->extent);
    classify_access(&summarizer->classifier, site, access);
}

static inline enum sync sync_of(const struct rt_event *event) {
    switch (event->kind) {
    case RT_EVENT_ACCESS:
        return (event->flags & RT_ACCESS_SHARED) && names_peer(event) ? SYNC_CLOCKS : SYNC_BARRIERS;
    case RT_EVENT_FENCE:
    case RT_EVENT_PROXY_FENCE:
    case RT_EVENT_WRONG_MASK:
        return SYNC_BARRIERS;
    case RT_EVENT_PUBLISH:
    case RT_EVENT_OBSERVE:
        return SYNC_FLAGS;
    default:
        return event->kind >= RT_EVENT_ARRIVE ? SYNC_CLOCKS : SYNC_BARRIERS;
    }
}

static void summarize_access(struct summarizer *summarizer, struct recent_loads *recent,
                             const struct rt_event *event, uint32_t index) {
    digest_access(&summarizer->digester, event, index);
    summarizer->warp.warp_events += event->count;
    raise_sync(&summarizer->warp.sync, sync_of(event));
    if (index == NO_SITE) {
        summarizer->warp.gaps |= GAP_UNKNOWN_SITE;
        return;
    }
    const struct kernel *kernel = summarizer->events.kernel;
    const struct site *site = &kernel->sites.items[index];
    if (!(event->flags & RT_ACCESS_SHARED)) {
        struct global_access access = {event->address, extent_of_event(event), index,
                                       .flags = event->flags};
        summarize_global_access(summarizer, &access);
        if (summarizer->known.is_new)
            note_global_access(&summarizer->known, event, access);
    }
    if (needs_clocks(site))
        summarizer->warp.sync = SYNC_CLOCKS;
    if (!kernel->has_compare_and_swap)
        return;
    /* Only new shapes stand in the order of execution; runs grow out of turn. */
    if (site->operation == RT_OP_COMPARE_AND_SWAP && !event->continues)
        find_feed(summarizer, recent, event, index);
    else if (site->operation == RT_OP_LOAD)
        recent->loads[recent->count++ % RECENT_LOADS] =
            (struct recent_load){event->shape, event->address, index, event->flags};
}

/* Of all that decides the events of the segment at which the decoder stands. A row's words tell its
 * length, and the entry's length tells which rows are absent. */
static struct digest digest_of_segment(struct digester *digester, const struct kernel *kernel,
                                       const struct log_decoder *log) {
    const struct lane_group *group = log->running;
    const struct log_entry *entry = &log->entry;
    const struct log_step *step = &entry->stretch->steps.items[group->step];
    bool moves = false;
    FOR_EACH_BIT (cell, step->segment_cells & ((1U << entry->length) - 1)) {
        moves |= (entry->stretch->stride_cells >> cell & 1) && *entry->rows[cell];
        for (const uint64_t *word = entry->rows[cell]; word < entry->rows[cell + 1]; word++)
            *digester_extend(digester, 1) = *word;
    }
    uint64_t *words = digester_extend(digester, 6);
    words[0] = (uint64_t)(entry->stretch - kernel->code.stretches.items) << 32 | group->step;
    words[1] = (uint64_t)group->lanes << 32 | group->done;
    words[2] = moves ? (uint64_t)group->round << 32 | group->rounds : 0;
    words[3] = (uint64_t)log->met << 32 | log->waited;
    words[4] = (uint64_t)log->triggered << 32 | entry->length;
    words[5] = kernel->id;
    return digester_end(digester);
}

static struct segment_summary decode_segment(const struct kernel *kernel, struct log_decoder *log,
                                             struct digest digest) {
    struct segment_summary segment = {digest};
    uint32_t site = NO_SITE;
    for (const struct rt_event *event; (event = log_decoder_next_in_segment(log, &site));) {
        segment.warp_events += event->count;
        raise_sync(&segment.sync, sync_of(event));
        if (site == NO_SITE)
            segment.gaps |= GAP_UNKNOWN_SITE;
        else if (needs_clocks(&kernel->sites.items[site]))
            segment.sync = SYNC_CLOCKS;
    }
    if (log->status != RT_OK)
        segment.digest.high = ~digest.high; /* The next warp must meet the damage too. */
    return segment;
}

/* The block's digests are the same whether this worker has the segment cached or not. */
static void summarize_segment(struct summarizer *summarizer, struct log_decoder *log) {
    const struct kernel *kernel = summarizer->events.kernel;
    struct digest digest = digest_of_segment(&summarizer->segment_digester, kernel, log);
    digest_segment(&summarizer->digester, digest);
    struct segment_summary *cached = &summarizer->segments[digest.low % CACHED_SEGMENTS];
    if (summarizer->reuses && digests_are_equal(cached->digest, digest))
        log_decoder_skip_segment(log);
    else
        *cached = decode_segment(kernel, log, digest);
    summarizer->warp.warp_events += cached->warp_events;
    summarizer->warp.gaps |= cached->gaps;
    raise_sync(&summarizer->warp.sync, cached->sync);
}

/* Loads that may feed a compare-and-swap are needed one by one. */
static bool is_at_segment(const struct block_events *events, unsigned warp) {
    const struct warp_decoder *decoder = &events->decoder.warps[warp];
    return decoder->is_logged && log_decoder_segment_steps(&decoder->log) >= MIN_SEGMENT_STEPS &&
           events->copies[warp].stage == TENSOR_DONE && !events->kernel->has_compare_and_swap;
}

static bool is_wide_release(const struct rt_event *event) {
    return (event->kind == RT_EVENT_PUBLISH ||
            (event->kind == RT_EVENT_FENCE && rt_unpack(event->argument, RT_FENCE_RELEASES))) &&
           rt_unpack(event->argument, RT_ORDER_SCOPE) >= RT_SCOPE_DEVICE;
}

static void summarize_other_event(struct summarizer *summarizer, struct recent_loads *recent,
                                  const struct rt_event *event, uint32_t site) {
    struct event_totals *summary = &summarizer->warp;
    digest_other_event(&summarizer->digester, event, site);
    summary->warp_events++;
    raise_sync(&summary->sync, sync_of(event));
    summary->has_fences |=
        event->kind == RT_EVENT_FENCE || (event->kind == RT_EVENT_PUBLISH && event->argument);
    summary->has_wide_releases |= is_wide_release(event);
    summary->has_cluster_barriers |= event->kind == RT_EVENT_CLUSTER_WAIT;
    if (event->kind > RT_EVENT_WRONG_MASK)
        summary->gaps |= GAP_NEWER_FEATURE;
    else if (site == NO_SITE && event->kind == RT_EVENT_BARRIER)
        summary->gaps |= GAP_UNKNOWN_SITE;
    else if (is_unfollowed_tensor_copy(event))
        summary->gaps |= GAP_TENSOR_MAP;
    else if (event->kind == RT_EVENT_BARRIER)
        recent->count = 0;
    else if (event->kind == RT_EVENT_MALLOC || event->kind == RT_EVENT_FREE)
        summarize_heap_call(summarizer, event);
    else if (event->kind == RT_EVENT_DYNAMIC_SHARED)
        summary->shared = shared_memory_of(summarizer->events.kernel, event->argument);
}

static void decode_warp(struct summarizer *summarizer, unsigned warp) {
    struct event_totals *summary = &summarizer->warp;
    struct block_events *events = &summarizer->events;
    struct warp_decoder *decoder = &events->decoder.warps[warp];
    *summary = (struct event_totals){.steps = decoder->is_logged ? decoder->log.steps : 0};
    if (summarizer->block.totals.steps + summary->steps > decoding_limits.warp_events)
        return;
    struct recent_loads recent;
    recent.count = 0;
    if (events->decoder.offsets.used_words > OFFSET_PAGE_WORDS) { /* So they stay in the cache. */
        block_decoder_reuse_offsets(&events->decoder);
        forget_patterns(&summarizer->digester.patterns);
    }
    uint32_t site = NO_SITE;
    for (const struct rt_event *event; summary->warp_events <= decoding_limits.warp_events &&
                                       (event = next_event(events, warp, &site));) {
        if (event->kind == RT_EVENT_ACCESS)
            summarize_access(summarizer, &recent, event, site);
        else
            summarize_other_event(summarizer, &recent, event, site);
        if (is_at_segment(events, warp))
            summarize_segment(summarizer, &decoder->log);
    }
    digest_end_of_warp(&summarizer->digester, warp, decoder->status == RT_OK, &summary->inner,
                       &summary->outer);
    if (decoder->status != RT_OK)
        summary->gaps |= GAP_INCOMPLETE;
    if (summarizer->known.is_new)
        keep_known_warp(&summarizer->known, summary);
}

void summarize_warp(struct summarizer *summarizer, unsigned warp) {
    struct known_warps *known = &summarizer->known;
    struct block_events *events = &summarizer->events;
    const struct known_warp *found = find_last_log(known, events, warp);
    if (!found) {
        block_events_read_log(events, warp);
        found = summarizer->reuses ? find_known_warp(known, events, warp) : NULL;
    }
    if (!found) {
        decode_warp(summarizer, warp);
        return;
    }
    summarizer->warp = found->totals;
    for (size_t i = 0; i < found->access_count; i++) {
        struct global_access access = access_of_known_warp(known, found, i);
        summarize_global_access(summarizer, &access);
    }
    FOR_EACH (ticket, known->tickets)
        digest_ticket(&summarizer->digester, *ticket);
}
