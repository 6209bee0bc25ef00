/* Vector clocks for launches of any size. A clock is a tree with 32 branches at each level, and
 * never changes once made, so that clocks share all that they have in common. A subtree whose
 * entries are all equal is one number. Copying costs nothing, and joining what the two differ in.
 *
 * An entry is the time before which the accesses of one agent are known to have happened. */
#ifndef RACETAPE_CLOCKS_TREE_CLOCKS_H
#define RACETAPE_CLOCKS_TREE_CLOCKS_H

#include "analyzer/base/memory.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    CLOCK_DIGIT_BITS = 5,
    CLOCK_BRANCHES = 1 << CLOCK_DIGIT_BITS,
    REMEMBERED_JOIN_BITS = 12,
};

/* Twice a time, or one more than twice the index of a node. 0 knows nothing. A variable holds its
 * clock until clock_set gives it another. */
typedef uint32_t tree_clock;

struct clock_node {
    tree_clock branches[CLOCK_BRANCHES];
};

struct node_life {
    uint64_t serial; /* Never used twice; 0 while the node is free. */
    uint32_t holders;
};

struct remembered_join {
    uint64_t serials[3]; /* Of both nodes and the result. */
    tree_clock result;
};

/* Ready for clock_pool_reset when zeroed. */
struct clock_pool {
    unsigned height;
    bool has_shelves;
    uint64_t last_serial;
    VECTOR(struct clock_node) nodes;
    VECTOR(struct node_life) lives;
    VECTOR(uint32_t) free_nodes;
    struct remembered_join *joins;
};

/* Some of the branches of one node, which lies `level` above the entries and holds `index`. */
struct clock_part {
    uint64_t index;
    unsigned level;
    uint32_t branches;
};

/* Forgets all clocks. The new ones have at least this many entries. */
void clock_pool_reset(struct clock_pool *pool, uint64_t entries);
void clock_pool_release(struct clock_pool *pool);

void clock_set(struct clock_pool *pool, tree_clock *clock, tree_clock value);
void clock_join(struct clock_pool *pool, tree_clock *clock, tree_clock more);

/* Raises all entries in the part to `time`, which is below 2^31. */
void clock_raise(struct clock_pool *pool, tree_clock *clock, struct clock_part part, uint32_t time);

/* Those of the part's entries that do not cover an access at `time`. The part is of level 0. */
uint32_t clock_lacks(const struct clock_pool *pool, tree_clock clock, struct clock_part part,
                     uint32_t time);

/* Right after a reset, gives each clock shelves, numbered from 1 to 31. A shelf is a further set of
 * all entries, which joins treat like the others. */
void clock_pool_add_shelves(struct clock_pool *pool);

/* Joins the entries of `more`, without its shelves, into a shelf. */
void clock_put_on_shelf(struct clock_pool *pool, tree_clock *clock, unsigned shelf,
                        tree_clock more);

/* Makes a clock of what another has on a shelf, which is nothing in a pool without shelves. */
void clock_set_to_shelf(struct clock_pool *pool, tree_clock *clock, tree_clock from,
                        unsigned shelf);

static inline struct clock_part one_entry(uint64_t index) {
    return (struct clock_part){index, 0, 1U << index % CLOCK_BRANCHES};
}

#endif
