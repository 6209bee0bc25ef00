#include "analyzer/summary/block_summary.h"

static void add_totals(struct event_totals *all, const struct event_totals *more) {
    all->shared = more->shared.end ? more->shared : all->shared;
    all->warp_events += more->warp_events;
    all->steps += more->steps;
    all->gaps |= more->gaps;
    if (all->warp_events > decoding_limits.warp_events || all->steps > decoding_limits.warp_events)
        all->gaps |= GAP_TOO_LARGE;
    raise_sync(&all->sync, more->sync);
    all->has_fences |= more->has_fences;
    all->has_wide_releases |= more->has_wide_releases;
    all->has_cluster_barriers |= more->has_cluster_barriers;
    all->inner = digest_sum(all->inner, more->inner);
    all->outer = digest_sum(all->outer, more->outer);
}

static void keep_lists(struct summarizer *summarizer) {
    for (size_t list = 0; list < LIST_COUNT; list++) {
        struct ranges *ranges = &summarizer->lists[list];
        FOR_EACH (range, ranges->list)
            PUSH(summarizer->batch_ranges) = *range;
        summarizer->block.range_counts[list] = (uint32_t)ranges->list.count;
        ranges->list.count = 0;
    }
    summarizer->block.feed_count =
        (uint32_t)(summarizer->batch_feeds.count - summarizer->block.first_feed);
}

static void keep_extents(struct summarizer *summarizer) {
    summarizer->block.extent_count =
        (uint32_t)(summarizer->batch_extents.count - summarizer->block.first_extent);
    for (size_t i = summarizer->block.first_extent; i < summarizer->batch_extents.count; i++) {
        struct site_extent *kept = &summarizer->batch_extents.items[i];
        kept->extent = summarizer->extents.items[kept->site];
        summarizer->extents.items[kept->site] = (struct range){0};
        if (!summarizer->classifier.has_none)
            ranges_add(&summarizer->classifier.areas, kept->extent);
    }
}

struct block_summary summarize_block(struct summarizer *summarizer, unsigned worker,
                                     const struct block *block) {
    summarizer->block = (struct block_summary){.worker = worker,
                                               .first_range = summarizer->batch_ranges.count,
                                               .first_feed = summarizer->batch_feeds.count,
                                               .first_extent = summarizer->batch_extents.count};
    while (summarizer->extents.count < block->launch->kernel->sites.count)
        PUSH(summarizer->extents) = (struct range){0};
    block_events_sort(&summarizer->events, block);
    struct event_totals *totals = &summarizer->block.totals;
    if (block->packets->launch->is_too_large)
        totals->gaps |= GAP_TOO_LARGE;
    for (unsigned warp = 0; warp < block->launch->layout->warps && !(totals->gaps & GAP_TOO_LARGE);
         warp++) {
        summarize_warp(summarizer, warp);
        add_totals(totals, &summarizer->warp);
    }
    for (size_t list = 0; list < LIST_COUNT; list++)
        if (summarizer->lists[list].list.count)
            ranges_normalize(&summarizer->lists[list]);
    keep_extents(summarizer);
    summarizer->block.block_class =
        end_class(&summarizer->classifier, totals, &summarizer->lists[FOOTPRINT_WRITES]);
    keep_lists(summarizer);
    summarizer->block.events =
        digest_end_of_block(&summarizer->digester, block->index, totals->inner, totals->outer);
    return summarizer->block;
}

void summarizer_release(struct summarizer *summarizer) {
    for (size_t list = 0; list < LIST_COUNT; list++)
        RELEASE(summarizer->lists[list].list);
    RELEASE(summarizer->batch_ranges);
    RELEASE(summarizer->batch_feeds);
    RELEASE(summarizer->batch_extents);
    RELEASE(summarizer->extents);
    classifier_release(&summarizer->classifier);
    known_warps_release(&summarizer->known);
    block_events_release(&summarizer->events);
}
