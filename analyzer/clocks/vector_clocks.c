/* The static functions that return a clock take no reference to it. A node that they make has none
 * yet, and always becomes a branch of the next one up, or the value of a variable. */
#include "analyzer/clocks/vector_clocks.h"

#include "support/bits.h"

#include <assert.h>

enum {
    MIN_JOIN_BITS = 10,
    MAX_JOIN_BITS = 16,
};

struct clock_node {
    vclock branches[CLOCK_BRANCHES];
};

struct node_header {
    uint64_t serial; /* Of its contents, and never used twice; 0 while the node is free. */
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

/* With a table in the place of a shift, compilers make vector instructions of the loops below. */
#define EIGHT_BITS(first)                                                                          \
    (first), (first) << 1, (first) << 2, (first) << 3, (first) << 4, (first) << 5, (first) << 6,   \
        (first) << 7
static const uint32_t bits[CLOCK_BRANCHES] = {EIGHT_BITS(1U), EIGHT_BITS(1U << 8),
                                              EIGHT_BITS(1U << 16), EIGHT_BITS(1U << 24)};

uint32_t equal_to_first(const uint32_t values[CLOCK_BRANCHES], uint32_t members) {
    if (!(members & (members - 1)))
        return members;
    uint32_t first = values[__builtin_ctz(members)];
    uint32_t equal = 0;
    for (unsigned i = 0; i < CLOCK_BRANCHES; i++)
        equal |= bits[i] & -(uint32_t)(values[i] == first);
    return equal & members;
}

static uint32_t inner_branches(const struct clock_node *node) {
    uint32_t inner = 0;
    for (unsigned i = 0; i < CLOCK_BRANCHES; i++)
        inner |= bits[i] & -(node->branches[i] & 1);
    return inner;
}

/* Joins the branches that are both numbers, and returns the others that may change. */
static uint32_t join_simple_branches(struct clock_node *restrict node,
                                     const struct clock_node *restrict more) {
    uint32_t others = 0;
    for (unsigned i = 0; i < CLOCK_BRANCHES; i++) {
        vclock a = node->branches[i];
        vclock b = more->branches[i];
        uint32_t has_node = -((a | b) & 1);
        node->branches[i] ^= (a ^ b) & ~has_node & -(uint32_t)(b > a);
        others |= bits[i] & has_node & -(uint32_t)(a != b) & -(uint32_t)(b != 0);
    }
    return others;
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
}

void clock_pool_release(struct clock_pool *pool) {
    RELEASE(pool->nodes);
    RELEASE(pool->headers);
    RELEASE(pool->free_nodes);
    discard(pool->joins);
    pool->joins = NULL;
    pool->join_bits = 0;
}

static void drop_reference(struct clock_pool *pool, uint32_t node) {
    assert(pool->headers.items[node].references);
    if (--pool->headers.items[node].references)
        return;
    pool->headers.items[node].serial = 0;
    PUSH(pool->free_nodes) = node;
    FOR_EACH_BIT (digit, inner_branches(&pool->nodes.items[node]))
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

static bool is_uniform(const struct clock_node *node) {
    return !is_node(node->branches[0]) && node->branches[0] == node->branches[CLOCK_BRANCHES - 1] &&
           equal_to_first(node->branches, UINT32_MAX) == UINT32_MAX;
}

/* The more nodes there are, the more pairs of them meet again. */
static void grow_cache_of_joins(struct clock_pool *pool) {
    if (pool->join_bits == MAX_JOIN_BITS || 2 * pool->nodes.count < 1U << pool->join_bits)
        return;
    pool->join_bits = pool->join_bits ? pool->join_bits + 1 : MIN_JOIN_BITS;
    discard(pool->joins);
    pool->joins = zeroed(1U << pool->join_bits, sizeof *pool->joins);
}

static vclock make_node(struct clock_pool *pool, const struct clock_node *node) {
    FOR_EACH_BIT (digit, inner_branches(node))
        pool->headers.items[node->branches[digit] / 2].references++;
    if (!pool->free_nodes.count) {
        PUSH(pool->free_nodes) = (uint32_t)pool->nodes.count;
        PUSH(pool->nodes) = *node;
        PUSH(pool->headers) = (struct node_header){0};
        grow_cache_of_joins(pool);
    }
    uint32_t index = pool->free_nodes.items[--pool->free_nodes.count];
    pool->nodes.items[index] = *node;
    pool->headers.items[index] = (struct node_header){++pool->last_serial, 0};
    return index * 2 + 1;
}

static vclock make_clock(struct clock_pool *pool, const struct clock_node *node) {
    return is_uniform(node) ? node->branches[0] : make_node(pool, node);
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
    struct clock_node both = left;
    FOR_EACH_BIT (digit, join_simple_branches(&both, &right))
        both.branches[digit] = joined(pool, left.branches[digit], right.branches[digit]);
    return are_equal(&both, &right) ? b : are_equal(&both, &left) ? a : make_clock(pool, &both);
}

/* After a grid sync every block joins nearly the same two clocks, so results are cached. */
static vclock joined(struct clock_pool *pool, vclock a, vclock b) {
    if (a == b || !a || !b || !is_node(a | b))
        return a > b ? a : b;
    uint64_t hash = ((uint64_t)a << 32 | b) * UINT64_C(0x9e3779b97f4a7c15);
    const struct cached_join *cached = &pool->joins[hash >> (64 - pool->join_bits)];
    if (cached->serials[0] == serial_of(pool, a) && cached->serials[1] == serial_of(pool, b) &&
        cached->serials[2] == serial_of(pool, cached->result))
        return cached->result;
    vclock result = join_branches(pool, a, b); /* It may replace the cache. */
    pool->joins[hash >> (64 - pool->join_bits)] = (struct cached_join){
        {serial_of(pool, a), serial_of(pool, b), serial_of(pool, result)}, result};
    return result;
}

/* Nothing else can see it change. */
static bool has_one_owner(const struct clock_pool *pool, vclock clock) {
    return is_node(clock) && pool->headers.items[clock / 2].references == 1;
}

static void note_change(struct clock_pool *pool, vclock *clock) {
    const struct clock_node *node = &pool->nodes.items[*clock / 2];
    pool->headers.items[*clock / 2].serial = ++pool->last_serial;
    if (is_uniform(node))
        clock_set(pool, clock, node->branches[0]);
}

void clock_join(struct clock_pool *pool, vclock *clock, vclock more) {
    if (*clock == more || !more)
        return;
    if (!has_one_owner(pool, *clock)) {
        clock_set(pool, clock, joined(pool, *clock, more));
        return;
    }
    struct clock_node right = branches_of(pool, more);
    FOR_EACH_BIT (digit, join_simple_branches(&pool->nodes.items[*clock / 2], &right)) {
        vclock branch = branch_of(pool, *clock, digit);
        clock_join(pool, &branch, right.branches[digit]);
        pool->nodes.items[*clock / 2].branches[digit] = branch;
    }
    if (are_equal(&pool->nodes.items[*clock / 2], &right))
        clock_set(pool, clock, more);
    else
        note_change(pool, clock);
}

static void raise_below(struct clock_pool *pool, vclock *clock, unsigned height,
                        const struct clock_part *part, vclock floor) {
    if (!is_node(*clock) && *clock >= floor)
        return;
    if (!has_one_owner(pool, *clock)) {
        struct clock_node copy = branches_of(pool, *clock);
        clock_set(pool, clock, make_node(pool, &copy));
    }
    FOR_EACH_BIT (digit,
                  height > part->height ? 1U << digit_of(part->index, height) : part->branches) {
        vclock branch = branch_of(pool, *clock, digit);
        if (height > part->height)
            raise_below(pool, &branch, height - 1, part, floor);
        else if (is_node(branch))
            clock_join(pool, &branch, floor);
        else
            branch = branch > floor ? branch : floor;
        pool->nodes.items[*clock / 2].branches[digit] = branch;
    }
    note_change(pool, clock);
}

/* NOLINTEND(misc-no-recursion) */

static vclock subtree_of(const struct clock_pool *pool, vclock clock, struct clock_part part) {
    for (unsigned height = pool->height - 1; height > part.height && is_node(clock); height--)
        clock = branch_of(pool, clock, digit_of(part.index, height));
    return clock;
}

/* Those of the part's branches that are nodes, or numbers below `floor`. */
static uint32_t branches_below(const struct clock_pool *pool, vclock clock, struct clock_part part,
                               vclock floor) {
    clock = subtree_of(pool, clock, part);
    if (!is_node(clock))
        return clock < floor ? part.branches : 0;
    const vclock *branches = pool->nodes.items[clock / 2].branches;
    if (part.branches && !(part.branches & (part.branches - 1))) {
        vclock branch = branches[__builtin_ctz(part.branches)];
        return branch < floor || is_node(branch) ? part.branches : 0;
    }
    uint32_t below = 0;
    for (unsigned i = 0; i < CLOCK_BRANCHES; i++)
        below |= bits[i] & -((branches[i] < floor) | (branches[i] & 1));
    return below & part.branches;
}

/* A needless raise would copy shared nodes. */
void clock_raise(struct clock_pool *pool, vclock *clock, struct clock_part part, uint32_t time) {
    assert(part.height < pool->height);
    if (time && branches_below(pool, *clock, part, time * 2))
        raise_below(pool, clock, pool->height - 1, &part, time * 2);
}

/* The group's references count as one meanwhile, so that its clock can change in place. */
void merge_into_each(struct clock_pool *pool, vclock clocks[CLOCK_BRANCHES], uint32_t members,
                     clock_merge *merge, vclock more) {
    FOR_EACH_GROUP (group, clocks, members) {
        vclock clock = clocks[__builtin_ctz(group)];
        if (clock == more)
            continue;
        uint32_t others =
            group == UINT32_MAX ? CLOCK_BRANCHES - 1 : (uint32_t)__builtin_popcount(group) - 1;
        if (is_node(clock))
            pool->headers.items[clock / 2].references -= others;
        merge(pool, &clock, more);
        if (is_node(clock))
            pool->headers.items[clock / 2].references += others;
        for (unsigned i = 0; i < CLOCK_BRANCHES; i++)
            clocks[i] = bits[i] & group ? clock : clocks[i];
    }
}

/* The members differ less from each other than from `clock`, so they are joined first. */
void join_each(struct clock_pool *pool, vclock *clock, const vclock clocks[CLOCK_BRANCHES],
               uint32_t members) {
    vclock all = 0;
    FOR_EACH_GROUP (group, clocks, members)
        clock_join(pool, &all, clocks[__builtin_ctz(group)]);
    clock_join(pool, clock, all);
    clock_set(pool, &all, 0);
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
    return branches_below(pool, clock, part, time * 2 + 1);
}
