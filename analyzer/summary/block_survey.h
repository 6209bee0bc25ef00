/* What the first pass learns of one block. */
#ifndef RACETAPE_SUMMARY_BLOCK_SURVEY_H
#define RACETAPE_SUMMARY_BLOCK_SURVEY_H

#include "analyzer/decode/streams.h"
#include "analyzer/summary/event_digests.h"

enum {
    KNOWN_PASSAGES = 1 << 12,
};

struct feed {
    uint32_t load, swap;
};

/* Lists of ranges, beside the parts of the footprint. */
enum {
    LIST_POLLED = FOOTPRINT_PARTS,
    LIST_PUBLISHED,
    LIST_HEAP,
    LIST_COUNT,
};

struct block_survey {
    struct range shared;
    uint64_t warp_events;
    uint32_t gaps;
    enum sync sync;
    bool has_fences, has_cluster_barriers;
    struct block_digests digests;

    /* Its lists and feeds lie in those that its surveyor keeps for the batch. */
    unsigned worker;
    uint32_t range_counts[LIST_COUNT], feed_count;
    size_t first_range, first_feed;
};

/* All that the events of a passage add to a survey. */
struct known_passage {
    struct digest digest;
    uint64_t warp_events;
    uint32_t gaps;
    enum sync sync;
};

/* A worker keeps one for all its blocks, so that a block needs no memory of its own. */
struct surveyor {
    struct block_survey block;
    struct ranges lists[LIST_COUNT];
    VECTOR(struct range) batch_ranges;
    VECTOR(struct feed) batch_feeds;
    struct event_digester digester;
    struct digester passage_digester;
    struct known_passage passages[KNOWN_PASSAGES];
    struct streams streams;
};

static inline void note_sync(enum sync *most, enum sync sync) {
    *most = sync > *most ? sync : *most;
}

struct block_survey survey_block(struct surveyor *surveyor, unsigned worker,
                                 const struct block *block);
void surveyor_release(struct surveyor *surveyor);

#endif
