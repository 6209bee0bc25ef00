/* A span is a range of bytes that one owner accessed in one way. The owner is whatever a check
 * compares: a lane, a warp, a block, or a chain of launches. Two spans conflict if their owners
 * differ, they share a byte, and one of them writes.
 *
 * The searches do not report every conflict, but at least one for each pair of classes (rules.h)
 * that has any. That keeps them fast in a program that races everywhere. */
#ifndef RACETAPE_ACCESSES_SPANS_H
#define RACETAPE_ACCESSES_SPANS_H

#include "analyzer/base/ranges.h"
#include "analyzer/model/rules.h"

struct span {
    uint64_t start, end;
    uint32_t owner;
    uint32_t usage;
    uint32_t time;   /* On a scale of the caller's, for its `is_ordered`. */
    uint16_t thread; /* That accessed the first byte. */
    uint16_t step;   /* The bytes for each thread from there on; 0 if that one accessed all. */
};

struct spans {
    VECTOR(struct span) list;
    size_t compacted; /* How many the last compaction left. */
};

/* Memory that a worker keeps between searches. Ready when zeroed. */
struct overlap_search {
    struct spans scratch, edges;
    VECTOR(struct open_class) open[2]; /* Those that read, and those that write. */
    VECTOR(uint32_t) class_places;     /* 1 + an index into some list; may be stale. */
    VECTOR(struct last_span) last_spans;
    VECTOR(uint32_t) pieces; /* 1 + the index of the first of each one's last spans, or 0. */
};

struct overlap_handler {
    const struct site_table *table;
    void *context;
    void (*found)(void *context, const struct span *a, const struct span *b, uint64_t address);
    /* Only for find_unordered_overlaps. */
    bool (*is_ordered)(void *context, const struct span *earlier, const struct span *later);
    /* Only for find_overlaps, if the owners are this launch's blocks: a conflict between two of its
     * clusters is then reported too. */
    const struct launch *clustered;
};

static inline struct range range_of_span(const struct span *span) {
    return (struct range){span->start, span->end};
}

static inline uint32_t thread_at(const struct span *span, uint64_t address) {
    return span->thread + (span->step ? (uint32_t)((address - span->start) / span->step) : 0);
}

/* Stable, by start. */
void sort_spans(struct overlap_search *search, struct spans *spans);

/* Sorts one owner's spans, and joins or drops those that add nothing to their class. The second
 * does so only once they have about doubled since the last time. */
void compact_spans(struct overlap_search *search, struct spans *spans,
                   const struct site_table *table);
void compact_grown_spans(struct overlap_search *search, struct spans *spans,
                         const struct site_table *table);

/* For owners that nothing orders. Sorts the spans. */
void find_overlaps(struct overlap_search *search, struct spans *spans,
                   const struct overlap_handler *handler);

/* For owners that are ordered in part; slower. The spans are in order of time. Those before
 * `first_new` are not compared with each other. */
void find_unordered_overlaps(struct overlap_search *search, const struct spans *spans,
                             size_t first_new, const struct overlap_handler *handler);

/* With room for each of the table's classes. */
uint32_t *class_places(struct overlap_search *search, const struct site_table *table);
void overlap_search_release(struct overlap_search *search);

#endif
