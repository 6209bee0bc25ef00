/* The static functions that return a clock take no reference to it. A node that they make has none
 * yet, and always becomes a branch of the next one up, or the value of a variable. */
#include "analyzer/clocks/vector_clocks.h"

#include <assert.h>

enum {
    CACHED_JOIN_BITS = 12,
};

struct clock_node {
    vclock branches[CLOCK_BRANCHES];
};

struct node_header {
    uint64_t serial; /* Never used twice; 0 while the node is free. */
    uint32_t references;
};

struct cached_join {
    uint64_t serials[3]; /* Of both operands and the result. */
    vclock result;
};

/* NOLINTBEGIN(misc-no-recursion): no deeper than the trees, which have at most 13 levels. */

static bool is_node(vclock clock) {
    return clock & 1;
}

static vclock branch_of(const struct clock_pool *pool, vclock clock, unsigned digit) {
    return is_node(clock) ? pool->nodes.items[clock / 2].branches[digit] : clock;
}

uint32_t equal_clocks(const vclock clocks[CLOCK_BRANCHES], vclock clock) {
    uint32_t equal = 0;
    for (unsigned i = 0; i < CLOCK_BRANCHES; i++)
        equal |= (uint32_t)(clocks[i] == clock) << i;
    return equal;
}

static unsigned digit_of(uint64_t index, unsigned height) {
    return (index >> height * CLOCK_DIGIT_BITS) % CLOCK_BRANCHES;
}

/* Layers are the further branches of one more root, whose first holds the entries. */
void clock_pool_reset(struct clock_pool *pool, uint64_t entries, bool has_layers) {
    assert(is_pool_unused(pool));
    pool->height = 1U + has_layers;
    pool->has_layers = has_layers;
    while (entries > CLOCK_BRANCHES) {
        entries = (entries + CLOCK_BRANCHES - 1) / CLOCK_BRANCHES;
        pool->height++;
    }
    pool->nodes.count = pool->headers.count = pool->free_nodes.count = 0;
    if (!pool->joins)
        pool->joins = zeroed(1 << CACHED_JOIN_BITS, sizeof *pool->joins);
}

void clock_pool_release(struct clock_pool *pool) {
    RELEASE(pool->nodes);
    RELEASE(pool->headers);
    RELEASE(pool->free_nodes);
    discard(pool->joins);
    pool->joins = NULL;
}

static void drop_reference(struct clock_pool *pool, uint32_t node) {
    assert(pool->headers.items[node].references);
    if (--pool->headers.items[node].references)
        return;
    pool->headers.items[node].serial = 0;
    PUSH(pool->free_nodes) = node;
    for (unsigned digit = 0; digit < CLOCK_BRANCHES; digit++)
        if (is_node(pool->nodes.items[node].branches[digit]))
            drop_reference(pool, pool->nodes.items[node].branches[digit] / 2);
}

void clock_set(struct clock_pool *pool, vclock *clock, vclock value) {
    if (*clock == value)
        return;
    assert(!is_node(value) || pool->headers.items[value / 2].serial);
    if (is_node(value))
        pool->headers.items[value / 2].references++;
    if (is_node(*clock))
        drop_reference(pool, *clock / 2);
    *clock = value;
}

static struct clock_node branches_of(const struct clock_pool *pool, vclock clock) {
    if (is_node(clock))
        return pool->nodes.items[clock / 2];
    struct clock_node node;
    for (unsigned digit = 0; digit < CLOCK_BRANCHES; digit++)
        node.branches[digit] = clock;
    return node;
}

static bool are_equal(const struct clock_node *a, const struct clock_node *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

static vclock make_clock(struct clock_pool *pool, const struct clock_node *node) {
    bool is_uniform = !is_node(node->branches[0]);
    for (unsigned digit = 0; digit < CLOCK_BRANCHES; digit++) {
        is_uniform &= node->branches[digit] == node->branches[0];
        if (is_node(node->branches[digit]))
            pool->headers.items[node->branches[digit] / 2].references++;
    }
    if (is_uniform)
        return node->branches[0];
    if (!pool->free_nodes.count) {
        PUSH(pool->free_nodes) = (uint32_t)pool->nodes.count;
        PUSH(pool->nodes) = *node;
        PUSH(pool->headers) = (struct node_header){0};
    }
    uint32_t index = pool->free_nodes.items[--pool->free_nodes.count];
    pool->nodes.items[index] = *node;
    pool->headers.items[index] = (struct node_header){++pool->last_serial, 0};
    return index * 2 + 1;
}

static uint64_t serial_of(const struct clock_pool *pool, vclock clock) {
    if (!is_node(clock))
        return ~(uint64_t)clock;
    return clock / 2 < pool->headers.count ? pool->headers.items[clock / 2].serial : 0;
}

static vclock joined(struct clock_pool *pool, vclock a, vclock b);

/* If `b` covers `a`, the result is `b` itself, so that equal parts end up shared. */
static vclock join_branches(struct clock_pool *pool, vclock a, vclock b) {
    struct clock_node left = branches_of(pool, a);
    struct clock_node right = branches_of(pool, b);
    struct clock_node both = right;
    for (unsigned digit = 0; digit < CLOCK_BRANCHES; digit++)
        if (left.branches[digit] != right.branches[digit])
            both.branches[digit] = joined(pool, left.branches[digit], right.branches[digit]);
    return are_equal(&both, &right) ? b : are_equal(&both, &left) ? a : make_clock(pool, &both);
}

/* After a grid sync every block joins nearly the same two clocks, so results are cached. */
static vclock joined(struct clock_pool *pool, vclock a, vclock b) {
    if (a == b || !a || !b || !is_node(a | b))
        return a > b ? a : b;
    uint64_t hash = ((uint64_t)a << 32 | b) * UINT64_C(0x9e3779b97f4a7c15);
    struct cached_join *cached = &pool->joins[hash >> (64 - CACHED_JOIN_BITS)];
    if (cached->serials[0] != serial_of(pool, a) || cached->serials[1] != serial_of(pool, b) ||
        cached->serials[2] != serial_of(pool, cached->result)) {
        vclock result = join_branches(pool, a, b);
        *cached = (struct cached_join){
            {serial_of(pool, a), serial_of(pool, b), serial_of(pool, result)}, result};
    }
    return cached->result;
}

void clock_join(struct clock_pool *pool, vclock *clock, vclock more) {
    clock_set(pool, clock, joined(pool, *clock, more));
}

static vclock raised(struct clock_pool *pool, vclock clock, unsigned height,
                     const struct clock_part *part, vclock floor) {
    struct clock_node before = branches_of(pool, clock);
    struct clock_node after = before;
    if (height > part->height) {
        unsigned digit = digit_of(part->index, height);
        after.branches[digit] = raised(pool, before.branches[digit], height - 1, part, floor);
    } else {
        FOR_EACH_BIT (digit, part->branches)
            after.branches[digit] = joined(pool, before.branches[digit], floor);
    }
    return are_equal(&after, &before) ? clock : make_clock(pool, &after);
}

/* NOLINTEND(misc-no-recursion) */

void clock_raise(struct clock_pool *pool, vclock *clock, struct clock_part part, uint32_t time) {
    assert(part.height < pool->height);
    clock_set(pool, clock, raised(pool, *clock, pool->height - 1, &part, time * 2));
}

void clock_join_layer(struct clock_pool *pool, vclock *clock, unsigned layer, vclock more) {
    assert(pool->has_layers && layer > 0 && layer < CLOCK_BRANCHES);
    struct clock_node root = branches_of(pool, *clock);
    root.branches[layer] = joined(pool, root.branches[layer], branch_of(pool, more, 0));
    clock_set(pool, clock, make_clock(pool, &root));
}

void clock_join_as_layer(struct clock_pool *pool, vclock *clock, unsigned layer, vclock more) {
    assert(pool->has_layers && layer > 0 && layer < CLOCK_BRANCHES);
    struct clock_node root = branches_of(pool, more);
    root.branches[layer] = joined(pool, root.branches[layer], root.branches[0]);
    root.branches[0] = 0;
    vclock moved = 0;
    clock_set(pool, &moved, make_clock(pool, &root));
    clock_join(pool, clock, moved);
    clock_set(pool, &moved, 0);
}

void clock_set_to_layer(struct clock_pool *pool, vclock *clock, vclock from, unsigned layer) {
    struct clock_node root = {{pool->has_layers ? branch_of(pool, from, layer) : 0}};
    clock_set(pool, clock, make_clock(pool, &root));
}

uint32_t clock_lacks(const struct clock_pool *pool, vclock clock, struct clock_part part,
                     uint32_t time) {
    for (unsigned height = pool->height - 1; height > 0 && is_node(clock); height--)
        clock = branch_of(pool, clock, digit_of(part.index, height));
    if (!is_node(clock))
        return clock / 2 > time ? 0 : part.branches;
    uint32_t lacking = 0;
    FOR_EACH_BIT (digit, part.branches)
        lacking |= (uint32_t)(branch_of(pool, clock, digit) / 2 <= time) << digit;
    return lacking;
}
