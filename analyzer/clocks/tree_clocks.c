/* The static functions that return a clock do not hold it. A node that they make has no holder yet,
 * and always becomes a branch of the next one up, or the value of a variable. */
#include "analyzer/clocks/tree_clocks.h"

#include <string.h>

/* NOLINTBEGIN(misc-no-recursion): no deeper than the trees, which have at most 13 levels. */

static bool is_node(tree_clock clock) {
    return clock & 1;
}

static tree_clock branch_of(const struct clock_pool *pool, tree_clock clock, unsigned digit) {
    return is_node(clock) ? pool->nodes.items[clock / 2].branches[digit] : clock;
}

static unsigned digit_of(uint64_t index, unsigned level) {
    return (index >> level * CLOCK_DIGIT_BITS) % CLOCK_BRANCHES;
}

void clock_pool_reset(struct clock_pool *pool, uint64_t entries) {
    pool->height = 1;
    pool->has_shelves = false;
    while (entries > CLOCK_BRANCHES) {
        entries = (entries + CLOCK_BRANCHES - 1) / CLOCK_BRANCHES;
        pool->height++;
    }
    pool->nodes.count = pool->lives.count = pool->free_nodes.count = 0;
    if (!pool->joins)
        pool->joins = zeroed(1 << REMEMBERED_JOIN_BITS, sizeof *pool->joins);
}

void clock_pool_release(struct clock_pool *pool) {
    RELEASE(pool->nodes);
    RELEASE(pool->lives);
    RELEASE(pool->free_nodes);
    discard(pool->joins);
    pool->joins = NULL;
}

static void let_go(struct clock_pool *pool, uint32_t node) {
    if (--pool->lives.items[node].holders)
        return;
    pool->lives.items[node].serial = 0;
    PUSH(pool->free_nodes) = node;
    for (unsigned digit = 0; digit < CLOCK_BRANCHES; digit++)
        if (is_node(pool->nodes.items[node].branches[digit]))
            let_go(pool, pool->nodes.items[node].branches[digit] / 2);
}

void clock_set(struct clock_pool *pool, tree_clock *clock, tree_clock value) {
    if (*clock == value)
        return;
    if (is_node(value))
        pool->lives.items[value / 2].holders++;
    if (is_node(*clock))
        let_go(pool, *clock / 2);
    *clock = value;
}

static struct clock_node branches_of(const struct clock_pool *pool, tree_clock clock) {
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

static tree_clock make_clock(struct clock_pool *pool, const struct clock_node *node) {
    bool is_even = !is_node(node->branches[0]);
    for (unsigned digit = 0; digit < CLOCK_BRANCHES; digit++) {
        is_even &= node->branches[digit] == node->branches[0];
        if (is_node(node->branches[digit]))
            pool->lives.items[node->branches[digit] / 2].holders++;
    }
    if (is_even)
        return node->branches[0];
    if (!pool->free_nodes.count) {
        PUSH(pool->free_nodes) = (uint32_t)pool->nodes.count;
        PUSH(pool->nodes) = *node;
        PUSH(pool->lives) = (struct node_life){0};
    }
    uint32_t index = pool->free_nodes.items[--pool->free_nodes.count];
    pool->nodes.items[index] = *node;
    pool->lives.items[index] = (struct node_life){++pool->last_serial, 0};
    return index * 2 + 1;
}

static uint64_t serial_of(const struct clock_pool *pool, tree_clock clock) {
    if (!is_node(clock))
        return ~(uint64_t)clock;
    return clock / 2 < pool->lives.count ? pool->lives.items[clock / 2].serial : 0;
}

static tree_clock joined(struct clock_pool *pool, tree_clock a, tree_clock b);

/* If `b` knows all that `a` does, the result is `b` itself, so that equal parts end up shared. */
static tree_clock join_branches(struct clock_pool *pool, tree_clock a, tree_clock b) {
    struct clock_node left = branches_of(pool, a);
    struct clock_node right = branches_of(pool, b);
    struct clock_node both = right;
    for (unsigned digit = 0; digit < CLOCK_BRANCHES; digit++)
        if (left.branches[digit] != right.branches[digit])
            both.branches[digit] = joined(pool, left.branches[digit], right.branches[digit]);
    return are_equal(&both, &right) ? b : are_equal(&both, &left) ? a : make_clock(pool, &both);
}

/* After a grid sync every block joins nearly the same two clocks, so results are remembered. */
static tree_clock joined(struct clock_pool *pool, tree_clock a, tree_clock b) {
    if (a == b || !a || !b || !is_node(a | b))
        return a > b ? a : b;
    uint64_t hash = ((uint64_t)a << 32 | b) * UINT64_C(0x9e3779b97f4a7c15);
    struct remembered_join *known = &pool->joins[hash >> (64 - REMEMBERED_JOIN_BITS)];
    if (known->serials[0] != serial_of(pool, a) || known->serials[1] != serial_of(pool, b) ||
        known->serials[2] != serial_of(pool, known->result)) {
        tree_clock result = join_branches(pool, a, b);
        *known = (struct remembered_join){
            {serial_of(pool, a), serial_of(pool, b), serial_of(pool, result)}, result};
    }
    return known->result;
}

void clock_join(struct clock_pool *pool, tree_clock *clock, tree_clock more) {
    clock_set(pool, clock, joined(pool, *clock, more));
}

static tree_clock raised(struct clock_pool *pool, tree_clock clock, unsigned level,
                         const struct clock_part *part, tree_clock floor) {
    struct clock_node before = branches_of(pool, clock);
    struct clock_node after = before;
    if (level > part->level) {
        unsigned digit = digit_of(part->index, level);
        after.branches[digit] = raised(pool, before.branches[digit], level - 1, part, floor);
    } else {
        FOR_EACH_BIT (digit, part->branches)
            after.branches[digit] = joined(pool, before.branches[digit], floor);
    }
    return are_equal(&after, &before) ? clock : make_clock(pool, &after);
}

/* NOLINTEND(misc-no-recursion) */

void clock_raise(struct clock_pool *pool, tree_clock *clock, struct clock_part part,
                 uint32_t time) {
    clock_set(pool, clock, raised(pool, *clock, pool->height - 1, &part, time * 2));
}

/* The entries are the first branch of a new root, and the shelves are the others. */
void clock_pool_add_shelves(struct clock_pool *pool) {
    pool->height++;
    pool->has_shelves = true;
}

void clock_put_on_shelf(struct clock_pool *pool, tree_clock *clock, unsigned shelf,
                        tree_clock more) {
    struct clock_node root = branches_of(pool, *clock);
    root.branches[shelf] = joined(pool, root.branches[shelf], branch_of(pool, more, 0));
    clock_set(pool, clock, make_clock(pool, &root));
}

void clock_set_to_shelf(struct clock_pool *pool, tree_clock *clock, tree_clock from,
                        unsigned shelf) {
    struct clock_node root = {{pool->has_shelves ? branch_of(pool, from, shelf) : 0}};
    clock_set(pool, clock, make_clock(pool, &root));
}

uint32_t clock_lacks(const struct clock_pool *pool, tree_clock clock, struct clock_part part,
                     uint32_t time) {
    for (unsigned level = pool->height - 1; level > 0 && is_node(clock); level--)
        clock = branch_of(pool, clock, digit_of(part.index, level));
    if (!is_node(clock))
        return clock / 2 > time ? 0 : part.branches;
    uint32_t lacking = 0;
    FOR_EACH_BIT (digit, part.branches)
        lacking |= (uint32_t)(branch_of(pool, clock, digit) / 2 <= time) << digit;
    return lacking;
}
