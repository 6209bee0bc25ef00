/* Persistent vector clocks, for launches of any size. A clock has an entry for each logical thread:
 * the time before which that thread's accesses happen before the clock's owner.
 *
 * A clock is a radix tree. Clocks share their common subtrees, and a subtree of equal entries is
 * one number. A copy costs nothing, and a join costs as much as the two differ. Nodes are reference
 * counted, and change only while they have one owner. */
#ifndef RACETAPE_CLOCKS_VECTOR_CLOCKS_H
#define RACETAPE_CLOCKS_VECTOR_CLOCKS_H

#include "analyzer/base/memory.h"

enum {
    CLOCK_DIGIT_BITS = 5,
    CLOCK_BRANCHES = 1 << CLOCK_DIGIT_BITS,
};

/* Twice a time, or one more than twice the index of a node. 0 is the clock of all zeroes. A
 * variable holds a reference to its clock until clock_set gives it another. */
typedef uint32_t vclock;

/* Ready for clock_pool_reset when zeroed. */
struct clock_pool {
    unsigned height;
    bool has_layers;
    uint64_t last_serial;
    VECTOR(struct clock_node) nodes;
    VECTOR(struct node_header) headers;
    VECTOR(uint32_t) free_nodes;
    struct cached_join *joins;
    unsigned join_bits;
};

/* Some branches of the node that lies `height` above the entries, on the path to entry `index`. */
struct clock_part {
    uint64_t index;
    unsigned height;
    uint32_t branches;
};

static inline struct clock_part one_entry(uint64_t index) {
    return (struct clock_part){index, 0, 1U << index % CLOCK_BRANCHES};
}

/* Those of a set of members, which is not empty, that have the value of the first. */
uint32_t equal_to_first(const uint32_t values[CLOCK_BRANCHES], uint32_t members);

/* Divides the members by their values. Those of the current group may change. */
#define FOR_EACH_GROUP(group, values, members)                                                     \
    for (uint32_t group##_rest = (members), (group) = 0;                                           \
         group##_rest && ((group) = equal_to_first(values, group##_rest), 1);                      \
         group##_rest &= ~(group))

static inline bool is_pool_unused(const struct clock_pool *pool) {
    return pool->free_nodes.count == pool->nodes.count;
}

/* Only while it is unused. Its new clocks have at least this many entries. */
void clock_pool_reset(struct clock_pool *pool, uint64_t entries, bool has_layers);
void clock_pool_release(struct clock_pool *pool);

void clock_set(struct clock_pool *pool, vclock *clock, vclock value);
void clock_join(struct clock_pool *pool, vclock *clock, vclock more);

/* The lanes of a warp mostly share a clock, and these two take a step for each distinct one. The
 * first does one of the two above to some of the clocks, and the second joins some into `clock`. */
typedef void clock_merge(struct clock_pool *pool, vclock *clock, vclock more);
void merge_into_each(struct clock_pool *pool, vclock clocks[CLOCK_BRANCHES], uint32_t members,
                     clock_merge *merge, vclock more);
void join_each(struct clock_pool *pool, vclock *clock, const vclock clocks[CLOCK_BRANCHES],
               uint32_t members);

/* Raises all entries in the part to `time`, which is below 2^31. */
void clock_raise(struct clock_pool *pool, vclock *clock, struct clock_part part, uint32_t time);

/* Those of the part's entries that do not cover an access at `time`. The part is of height 0. */
uint32_t clock_lacks(const struct clock_pool *pool, vclock clock, struct clock_part part,
                     uint32_t time);

/* A clock may carry layers, numbered from 1 to 31: further sets of all entries, which joins treat
 * like the first. This joins the first set of `more` into one of them. */
void clock_join_layer(struct clock_pool *pool, vclock *clock, unsigned layer, vclock more);

/* As clock_join, but the first set of `more` goes only into that layer. */
void clock_join_as_layer(struct clock_pool *pool, vclock *clock, unsigned layer, vclock more);

/* Sets `clock` to a layer of `from`, which is 0 in a pool without them. */
void clock_set_to_layer(struct clock_pool *pool, vclock *clock, vclock from, unsigned layer);

/* The same entries in a layer. */
static inline struct clock_part in_layer(const struct clock_pool *pool, struct clock_part part,
                                         unsigned layer) {
    part.index += (uint64_t)layer << (pool->height - 1) * CLOCK_DIGIT_BITS;
    return part;
}

#endif
