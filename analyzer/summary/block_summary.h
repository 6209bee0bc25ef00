/* What the summary pass finds in one block. */
#ifndef RACETAPE_SUMMARY_BLOCK_SUMMARY_H
#define RACETAPE_SUMMARY_BLOCK_SUMMARY_H

#include "analyzer/reader/block_events.h"
#include "analyzer/summary/block_classes.h"
#include "analyzer/summary/event_digests.h"
#include "analyzer/summary/summary.h"

enum {
    CACHED_SEGMENTS = 1 << 12,
};

/* A load whose value a compare-and-swap expects, by their sites. */
struct feed {
    uint32_t load, swap;
};

/* Lists of ranges, beside the parts of the footprint. */
enum {
    LIST_POLLED = FOOTPRINT_PARTS,
    LIST_PUBLISHED,
    LIST_HEAP,
    LIST_FREES, /* Released shards lack it. */
    LIST_COUNT,
};

struct site_extent {
    uint32_t site;
    struct range extent; /* Of its accesses to global memory. */
};

struct block_summary {
    struct event_totals totals;
    uint64_t malloc_bytes;
    struct digest events; /* With the block's index. */
    struct block_class block_class;
    bool is_last; /* Of its launch. The pass sets it. */

    /* Its lists, feeds and extents lie in those that its summarizer keeps for the batch. */
    unsigned worker;
    uint32_t range_counts[LIST_COUNT], feed_count, extent_count;
    size_t first_range, first_feed, first_extent;
};

/* All that the events of a shared-only segment add to a summary. Most blocks and rounds run a
 * segment with the same cells, so a worker decodes it once and caches this. */
struct segment_summary {
    struct digest digest;
    uint64_t warp_events;
    uint32_t gaps;
    enum sync sync;
};

/* A worker keeps one for all its blocks, so that a block needs no memory of its own. */
struct summarizer {
    bool reuses; /* As in struct pass_context. */
    struct block_summary block;
    struct event_totals warp;
    struct ranges lists[LIST_COUNT];
    VECTOR(struct range) batch_ranges;
    VECTOR(struct feed) batch_feeds;
    VECTOR(struct site_extent) batch_extents;
    VECTOR(struct range) extents; /* For each site, in this block. Empty between blocks. */
    struct event_digester digester;
    struct digester segment_digester;
    struct segment_summary segments[CACHED_SEGMENTS];
    struct known_warps known;
    struct classifier classifier;
    struct block_events events;
};

struct block_summary summarize_block(struct summarizer *summarizer, unsigned worker,
                                     const struct block *block);
void summarizer_release(struct summarizer *summarizer);

/* A part of the first. It sets the summarizer's `warp`, and adds to its lists. */
void summarize_warp(struct summarizer *summarizer, unsigned warp);

#endif
