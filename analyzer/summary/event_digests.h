/* Digests of a block's events, by which launches and blocks that were checked before are known. All
 * of an event that a check reads must enter them. */
#ifndef RACETAPE_SUMMARY_EVENT_DIGESTS_H
#define RACETAPE_SUMMARY_EVENT_DIGESTS_H

#include "analyzer/base/digest.h"
#include "racetape/events.h"

enum {
    KNOWN_PATTERNS = 61, /* A prime, since patterns lie at even distances. */
};

struct known_pattern {
    const uint64_t *offsets;
    uint64_t block;
    uint32_t lanes;
    struct digest digest;
};

/* A worker keeps one for all its blocks. Ready when zeroed. */
struct event_digester {
    struct digester inner; /* Synchronisation without its tickets, and shared memory. */
    struct digester outer; /* Tickets and global memory, and their places among the inner events. */
    uint64_t inner_events;
    uint64_t blocks;
    struct known_pattern patterns[KNOWN_PATTERNS];
};

struct block_digests {
    struct digest inner;
    struct digest whole; /* With the block's index. */
};

void learn_pattern(struct known_pattern *known, const struct rt_shape *shape, uint64_t block);

/* Within a block, offsets stay as they are. */
static inline const struct digest *digest_of_pattern(struct event_digester *digester,
                                                     const struct rt_shape *shape) {
    size_t place = (uintptr_t)shape->offsets / sizeof *shape->offsets % KNOWN_PATTERNS;
    struct known_pattern *known = &digester->patterns[place];
    if (known->offsets != shape->offsets || known->block != digester->blocks ||
        known->lanes != shape->lanes)
        learn_pattern(known, shape, digester->blocks);
    return &known->digest;
}

/* `site` is an index into the kernel's sites. */
static inline void digest_access(struct event_digester *digester, const struct rt_event *event,
                                 uint32_t site) {
    bool is_shared = event->flags & RT_ACCESS_SHARED;
    bool has_pattern = event->shape.offsets;
    uint64_t *words = digester_extend(is_shared ? &digester->inner : &digester->outer,
                                      4 + (is_shared ? 0U : 1U) + (has_pattern ? 2U : 0U));
    *words++ = (uint64_t)site << 32 | (uint64_t)event->byte_mask << 16 |
               (uint64_t)event->flags << 8 | has_pattern;
    *words++ = event->address;
    *words++ = (uint64_t)event->count << 32 | event->shape.lanes;
    *words++ = (uint64_t)(uint32_t)event->stride << 32 | (uint32_t)event->shape.lane_stride;
    if (is_shared)
        digester->inner_events++;
    else
        *words++ = digester->inner_events;
    if (has_pattern)
        memcpy(words, digest_of_pattern(digester, &event->shape), sizeof(struct digest));
}

void digest_other_event(struct event_digester *digester, const struct rt_event *event,
                        uint32_t site);

static inline void digest_event(struct event_digester *digester, const struct rt_event *event,
                                uint32_t site) {
    if (event->kind == RT_EVENT_ACCESS)
        digest_access(digester, event, site);
    else
        digest_other_event(digester, event, site);
}

/* In the place of the events of a shared-only segment. */
void digest_segment(struct event_digester *digester, struct digest segment);

void digest_end_of_warp(struct event_digester *digester, bool is_whole);
struct block_digests digest_end_of_block(struct event_digester *digester, uint32_t index);

#endif
