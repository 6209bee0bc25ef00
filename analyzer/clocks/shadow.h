/* For each byte, the accesses that a later one may race with. An access replaces those of its class
 * that are ordered before it, since whatever races with them races with it too. So a million blocks
 * that take one lock leave one access behind. */
#ifndef RACETAPE_CLOCKS_SHADOW_H
#define RACETAPE_CLOCKS_SHADOW_H

#include "analyzer/clocks/flags.h"

/* An access by some lanes of a warp to the same bytes. */
struct touch {
    uint64_t entry; /* With `branches`, what a clock must cover to follow it. */
    uint32_t branches;
    uint32_t lanes, instruction_lanes;
    uint32_t usage, time, seat;
    struct flag_write flag_write;
    uint32_t next; /* 1 + an index, or 0. */
    uint8_t warp, agent;
    bool is_joint; /* Any one branch will do. */
};

/* The touches of one class to the same bytes of a granule, the last on top. */
struct pile {
    uint32_t top, next; /* 1 + an index, or 0. */
    uint32_t class_id, usage;
    uint16_t bytes;
};

/* Empty when zeroed. */
struct shadow {
    struct map first_piles; /* Of each granule. */
    VECTOR(struct pile) piles;
    VECTOR(struct touch) touches;
    uint32_t first_free;
};

struct clash {
    const struct touch *earlier, *later;
    unsigned lanes[2];
    struct range bytes;
    bool is_pending; /* The earlier one runs apart from its thread, which has not waited for it. */
    bool lacks_proxy_fence; /* Otherwise the two are ordered. */
};

struct visitor {
    const struct site_table *table;
    const struct cast *cast;
    const struct launch_flags *flags;
    const struct warp_knowledge *warp;
    tree_clock known;
    struct touch touch;
    bool checks_proxy_fences;
    tree_clock fenced; /* What of `known`, and of its own past, the async proxy sees. */
    void *context;
    enum severity (*judge)(void *context, const struct clash *clash);
};

void shadow_visit(struct shadow *shadow, const struct visitor *visitor, struct range range);
void shadow_release(struct shadow *shadow);

#endif
