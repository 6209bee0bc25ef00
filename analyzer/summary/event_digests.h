/* Digests of a block's events, by which launches and blocks that were checked before are known. All
 * of an event that a check reads must enter them. */
#ifndef RACETAPE_SUMMARY_EVENT_DIGESTS_H
#define RACETAPE_SUMMARY_EVENT_DIGESTS_H

#include "analyzer/base/digest.h"
#include "racetape/events.h"

enum {
    CACHED_PATTERNS = 61, /* A prime, since patterns lie at even distances. */
};

/* The lowest byte of each item's first word tells how to read on, so that no two sequences of
 * events give the same words. */
enum tag {
    TAG_OTHER_EVENT = 2, /* Accesses have 0 and 1. */
    TAG_TICKET,
    TAG_END_OF_WARP,
    TAG_SEGMENT,
};

/* The digest of the offsets of an irregular shape. */
struct cached_pattern {
    const uint64_t *offsets;
    uint64_t generation;
    uint32_t lanes;
    struct digest digest;
};

/* Ready when zeroed. */
struct pattern_digests {
    uint64_t generation;
    struct cached_pattern list[CACHED_PATTERNS];
};

/* A worker keeps one for all its blocks. Ready when zeroed. */
struct event_digester {
    struct digester inner; /* Synchronisation without its tickets, and shared memory. */
    struct digester outer; /* Tickets and global memory, and their places among the inner events. */
    uint64_t inner_events;
    struct pattern_digests patterns;
};

struct block_digests {
    struct digest inner;
    struct digest whole; /* With the block's index. */
};

/* Due after each block: only within one do offsets stay as they are. */
static inline void forget_patterns(struct pattern_digests *patterns) {
    patterns->generation++;
}

static inline const struct digest *digest_of_pattern(struct pattern_digests *patterns,
                                                     const struct rt_shape *shape) {
    size_t place = (uintptr_t)shape->offsets / sizeof *shape->offsets % CACHED_PATTERNS;
    struct cached_pattern *cached = &patterns->list[place];
    if (cached->offsets != shape->offsets || cached->generation != patterns->generation ||
        cached->lanes != shape->lanes) {
        size_t lanes =
            shape->lanes == UINT32_MAX ? RT_WARP_LANES : (size_t)__builtin_popcount(shape->lanes);
        *cached = (struct cached_pattern){shape->offsets, patterns->generation, shape->lanes,
                                          digest_of(shape->offsets, lanes * sizeof(uint32_t))};
    }
    return &cached->digest;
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
        memcpy(words, digest_of_pattern(&digester->patterns, &event->shape), sizeof(struct digest));
}

static inline void digest_other_event(struct event_digester *digester, const struct rt_event *event,
                                      uint32_t site) {
    uint64_t *words = digester_extend(&digester->inner, 2);
    words[0] = (uint64_t)site << 32 | (uint64_t)event->operand_count << 16 |
               (uint64_t)event->kind << 8 | TAG_OTHER_EVENT;
    words[1] = (uint64_t)event->shape.lanes << 32 | event->argument;
    digester->inner_events++;
    bool has_ticket = rt_has_ticket(event->kind);
    if (has_ticket) {
        words = digester_extend(&digester->outer, 2);
        words[0] = TAG_TICKET;
        words[1] = event->operands[0];
    }
    words = digester_extend(&digester->inner, 2);
    words[0] = has_ticket ? 0 : event->operands[0];
    words[1] = event->operands[1];
    for (uint32_t i = 2; i < event->operand_count; i++)
        *digester_extend(&digester->inner, 1) = event->all_operands[i];
}

static inline void digest_event(struct event_digester *digester, const struct rt_event *event,
                                uint32_t site) {
    if (event->kind == RT_EVENT_ACCESS)
        digest_access(digester, event, site);
    else
        digest_other_event(digester, event, site);
}

/* In the place of the events of a shared-only segment. */
static inline void digest_segment(struct event_digester *digester, struct digest segment) {
    uint64_t *words = digester_extend(&digester->inner, 3);
    words[0] = TAG_SEGMENT;
    words[1] = segment.low;
    words[2] = segment.high;
    digester->inner_events++;
}

static inline void digest_end_of_warp(struct event_digester *digester, bool is_whole) {
    *digester_extend(&digester->inner, 1) = (uint64_t)is_whole << 8 | TAG_END_OF_WARP;
    digester->inner_events++;
}

static inline struct block_digests digest_end_of_block(struct event_digester *digester,
                                                       uint32_t index) {
    struct digest inner = digester_end(&digester->inner);
    uint64_t *words = digester_extend(&digester->outer, 3);
    words[0] = inner.low;
    words[1] = inner.high;
    words[2] = index;
    digester->inner_events = 0;
    forget_patterns(&digester->patterns);
    return (struct block_digests){inner, digester_end(&digester->outer)};
}

#endif
