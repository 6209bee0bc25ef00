/* Finds spans of different owners that share a byte, one of them writing. It does not report every
 * such pair, but at least one for each pair of classes that has any, and one across clusters if
 * there is such a one. */
#ifndef RACETAPE_ACCESSES_OVERLAPS_H
#define RACETAPE_ACCESSES_OVERLAPS_H

#include "analyzer/accesses/spans.h"
#include "analyzer/model/rules.h"

struct overlap_handler {
    const struct site_table *table;
    void *context;
    void (*found)(void *context, const struct span *a, const struct span *b, uint64_t address);
    /* Only for find_unordered_overlaps. */
    bool (*is_ordered)(void *context, const struct span *earlier, const struct span *later);
    /* Only for find_overlaps: the launch whose blocks are the owners, if their clusters matter. */
    const struct launch *clustered;
};

/* Of a class, the span that reaches furthest, and the furthest of another owner. Whatever overlaps
 * a span of this class and a different owner overlaps one of these. The outsider is to clusters
 * what the runner-up is to owners. */
struct open_class {
    uint32_t class_id;
    const struct span *furthest, *runner_up, *outsider;
};

/* The last span of one class and owner over a piece of memory. */
struct cell {
    const struct span *span;
    uint32_t class_id;
    uint32_t next; /* 1 + an index, or 0. */
};

struct open_classes {
    VECTOR(struct open_class) list;
};

/* Memory that a worker keeps between searches. Ready when zeroed. */
struct overlap_search {
    struct spans scratch, edges;
    struct open_classes readers, writers;
    VECTOR(uint32_t) class_places; /* Hints, to be verified: 1 + an index into some list. */
    VECTOR(struct cell) cells;
    VECTOR(uint32_t) first_cells;
};

/* For owners that nothing orders. Sorts the spans. */
void find_overlaps(struct overlap_search *search, struct spans *spans,
                   const struct overlap_handler *handler);

/* With room for each of the kernel's classes. */
uint32_t *class_places(struct overlap_search *search, const struct site_table *table);

void overlap_search_release(struct overlap_search *search);

#endif
