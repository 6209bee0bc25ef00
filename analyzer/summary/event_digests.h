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
    TAG_END_OF_WARP,
    TAG_SEGMENT,
    TAG_FLAG_EVENTS,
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

/* A worker keeps one for all its blocks. The first two are of a warp, and the others of a block.
 * Ready when zeroed. */
struct event_digester {
    struct digester inner; /* Synchronisation without its tickets, and shared memory. */
    /* Global accesses without addresses and flag events, and their places among those. */
    struct digester outer;
    struct digester addresses, tickets;
    uint64_t inner_events;
    uint64_t after_flags; /* The count of those after the last series of flag events. */
    uint32_t flag_lanes;  /* Of the first in that series. */
    struct pattern_digests patterns;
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
        size_t lanes = count_bits(shape->lanes);
        *cached = (struct cached_pattern){shape->offsets, patterns->generation, shape->lanes,
                                          digest_of(shape->offsets, lanes * sizeof(uint32_t))};
    }
    return &cached->digest;
}

static inline void digest_address(struct event_digester *digester, uint64_t address) {
    *digester_extend(&digester->addresses, 1) = address;
}

static inline void digest_ticket(struct event_digester *digester, uint64_t ticket) {
    *digester_extend(&digester->tickets, 1) = ticket;
}

/* `site` is an index into the kernel's sites. A global address is left to digest_address. */
static inline void digest_access(struct event_digester *digester, const struct rt_event *event,
                                 uint32_t site) {
    bool is_shared = event->flags & RT_ACCESS_SHARED;
    bool has_pattern = event->shape.offsets;
    uint64_t *words =
        digester_extend(is_shared ? &digester->inner : &digester->outer, has_pattern ? 6 : 4);
    *words++ = (uint64_t)site << 32 | (uint64_t)event->byte_mask << 16 |
               (uint64_t)event->flags << 8 | has_pattern;
    *words++ = is_shared ? event->address : digester->inner_events;
    *words++ = (uint64_t)event->count << 32 | event->shape.lanes;
    *words++ = (uint64_t)(uint32_t)event->stride << 32 | (uint32_t)event->shape.lane_stride;
    digester->inner_events += is_shared;
    if (has_pattern)
        memcpy(words, digest_of_pattern(&digester->patterns, &event->shape), sizeof(struct digest));
}

/* Fences, publishes and observes order nothing in the interval detector, and only end an epoch. So
 * a series of them is one inner event, and blocks are equivalent however long they have polled. */
static inline void place_flag_event(struct event_digester *digester, uint32_t lanes) {
    if (digester->after_flags == digester->inner_events && !(lanes & ~digester->flag_lanes))
        return;
    *digester_extend(&digester->inner, 1) = (uint64_t)lanes << 32 | TAG_FLAG_EVENTS;
    digester->after_flags = ++digester->inner_events;
    digester->flag_lanes = lanes;
}

static inline void digest_other_event(struct event_digester *digester, const struct rt_event *event,
                                      uint32_t site) {
    bool is_flag_event = event->kind >= RT_EVENT_FENCE && event->kind <= RT_EVENT_OBSERVE;
    struct digester *own = is_flag_event ? &digester->outer : &digester->inner;
    bool has_ticket = rt_has_ticket(event->kind);
    if (has_ticket)
        digest_ticket(digester, event->operands[0]);
    uint64_t *words = digester_extend(own, is_flag_event ? 5 : 4);
    words[0] = (uint64_t)site << 32 | (uint64_t)event->operand_count << 16 |
               (uint64_t)event->kind << 8 | TAG_OTHER_EVENT;
    words[1] = (uint64_t)event->shape.lanes << 32 | event->argument;
    words[2] = has_ticket ? 0 : event->operands[0];
    words[3] = event->operands[1];
    if (is_flag_event) {
        place_flag_event(digester, event->shape.lanes);
        words[4] = digester->inner_events;
    } else {
        digester->inner_events++;
    }
    for (uint32_t i = 2; i < event->operand_count; i++)
        *digester_extend(own, 1) = event->all_operands[i];
}

/* In the place of the events of a shared-only segment. */
static inline void digest_segment(struct event_digester *digester, struct digest segment) {
    uint64_t *words = digester_extend(&digester->inner, 3);
    words[0] = TAG_SEGMENT;
    words[1] = segment.low;
    words[2] = segment.high;
    digester->inner_events++;
}

/* Those of a block are the sums of those of its warps. */
static inline void digest_end_of_warp(struct event_digester *digester, unsigned warp, bool is_whole,
                                      struct digest *inner, struct digest *outer) {
    uint64_t word = (uint64_t)warp << 16 | (uint64_t)is_whole << 8 | TAG_END_OF_WARP;
    *digester_extend(&digester->inner, 1) = word;
    *digester_extend(&digester->outer, 1) = word;
    *inner = digester_end(&digester->inner);
    *outer = digester_end(&digester->outer);
    digester->inner_events = digester->flag_lanes = 0;
}

/* Of all its events, and its index. */
static inline struct digest digest_end_of_block(struct event_digester *digester, uint32_t index,
                                                struct digest inner, struct digest outer) {
    const struct digest parts[] = {inner,
                                   outer,
                                   digester_end(&digester->addresses),
                                   digester_end(&digester->tickets),
                                   {index}};
    forget_patterns(&digester->patterns);
    return digest_of(parts, sizeof parts);
}

#endif
