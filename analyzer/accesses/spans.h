/* A span is a stretch of bytes that one owner used in one way. The owner is a lane, a warp or a
 * block, whichever the check is between. */
#ifndef RACETAPE_ACCESSES_SPANS_H
#define RACETAPE_ACCESSES_SPANS_H

#include "analyzer/base/ranges.h"

#include <stdint.h>

struct span {
    uint64_t start, end;
    uint32_t owner;
    uint32_t usage;
    uint32_t time;   /* The index of its access within the phase. */
    uint16_t thread; /* That touched the first byte. */
    uint16_t step;   /* The bytes for each thread from there on; 0 if that one touched all. */
};

struct spans {
    VECTOR(struct span) list;
};

static inline struct range range_of_span(const struct span *span) {
    return (struct range){span->start, span->end};
}

static inline uint32_t thread_at(const struct span *span, uint64_t address) {
    return span->thread + (span->step ? (uint32_t)((address - span->start) / span->step) : 0);
}

/* Stable, by start. */
void sort_spans(struct spans *spans, struct spans *scratch);

#endif
