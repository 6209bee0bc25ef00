#include "analyzer/summary/event_digests.h"

/* The lowest byte of each item's first word tells how to read on, so that no two sequences of
 * events give the same words. */
enum tag {
    TAG_OTHER_EVENT = 2, /* Accesses have 0 and 1. */
    TAG_TICKET,
    TAG_END_OF_WARP,
    TAG_SEGMENT,
};

void learn_pattern(struct known_pattern *known, const struct rt_shape *shape, uint64_t block) {
    size_t lanes =
        shape->lanes == UINT32_MAX ? RT_WARP_LANES : (size_t)__builtin_popcount(shape->lanes);
    *known = (struct known_pattern){shape->offsets, block, shape->lanes,
                                    digest_of(shape->offsets, lanes * sizeof(uint32_t))};
}

void digest_other_event(struct event_digester *digester, const struct rt_event *event,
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

void digest_segment(struct event_digester *digester, struct digest segment) {
    uint64_t *words = digester_extend(&digester->inner, 3);
    words[0] = TAG_SEGMENT;
    words[1] = segment.low;
    words[2] = segment.high;
    digester->inner_events++;
}

void digest_end_of_warp(struct event_digester *digester, bool is_whole) {
    *digester_extend(&digester->inner, 1) = (uint64_t)is_whole << 8 | TAG_END_OF_WARP;
    digester->inner_events++;
}

struct block_digests digest_end_of_block(struct event_digester *digester, uint32_t index) {
    struct digest inner = digester_end(&digester->inner);
    uint64_t *words = digester_extend(&digester->outer, 3);
    words[0] = inner.low;
    words[1] = inner.high;
    words[2] = index;
    digester->inner_events = 0;
    digester->blocks++;
    return (struct block_digests){inner, digester_end(&digester->outer)};
}
