#include "analyzer/clocks/access_sets.h"

void sets_begin(struct access_sets *sets, const struct kernel *kernel) {
    for (; sets->open_count; sets->open_count--)
        sets->open[sets->open_count - 1].accesses.count = 0;
    sets->list.count = sets->lane_accesses = sets->written.list.count = 0;
    sets->lacks_reads = false;
    sets->expected = &sets->by_kernel[kernel->index % KERNEL_CLASSES];
    digest_table_release(&sets->index);
    memset(sets->counts, 0, sizeof sets->counts);
    forget_patterns(&sets->patterns);
}

void sets_release(struct access_sets *sets) {
    RELEASE(sets->list);
    digest_table_release(&sets->index);
    for (size_t i = 0; i < MAX_OPEN_SETS; i++)
        RELEASE(sets->open[i].accesses);
    RELEASE(sets->written.list);
    for (size_t i = 0; i < KERNEL_CLASSES; i++)
        RELEASE(sets->by_kernel[i].list);
}

bool confirm_writes(struct access_sets *sets) {
    ranges_normalize(&sets->written);
    ranges_remove_all(&sets->written, sets->expected);
    ranges_add_all(sets->expected, &sets->written);
    ranges_normalize(sets->expected);
    return !sets->lacks_reads || !sets->written.list.count;
}

static struct digest digest_of_shape(struct access_sets *sets, const struct open_set *open) {
    const struct access *first = open->accesses.items;
    uint64_t repetitions = 0;
    *digester_extend(&sets->digester, 1) = (uint64_t)first->shape.lanes << 1 | is_write(first);
    FOR_EACH (access, open->accesses) {
        uint64_t *words = digester_extend(&sets->digester, access->shape.offsets ? 5 : 3);
        words[0] = (access->address - first->address) << 1 | (access->shape.offsets != NULL);
        words[1] = (uint64_t)access->count << 32 | access->width;
        words[2] = (uint64_t)(uint32_t)access->stride << 32 | (uint32_t)access->shape.lane_stride;
        if (access->shape.offsets)
            memcpy(words + 3, digest_of_pattern(&sets->patterns, &access->shape),
                   sizeof(struct digest));
        repetitions += distinct_repetitions(access);
    }
    sets->lane_accesses += repetitions * (unsigned)__builtin_popcount(first->shape.lanes);
    return digester_end(&sets->digester);
}

static void add_set(struct access_sets *sets, struct linear_trace *trace,
                    const struct open_set *open, struct digest shape) {
    struct op op = trace->ops.items[open->op];
    op.access.index = (uint32_t)trace->accesses.count;
    APPEND(trace->accesses, open->accesses);
    struct range extent = extent_of_access(open->accesses.items);
    FOR_EACH (access, open->accesses)
        extent = hull(extent, extent_of_access(access));
    uint32_t place = sets->counts[op.issuer.rank][op.issuer.warp]++;
    PUSH(sets->list) = (struct access_set){
        op,
        (uint32_t)open->accesses.count,
        open->accesses.items->shape.lanes,
        (place * MAX_CLUSTER_BLOCKS + op.issuer.rank) * RT_BLOCK_WARPS + op.issuer.warp,
        extent,
        shape};
}

static void close_set(struct access_sets *sets, struct linear_trace *trace, struct open_set *open) {
    struct op *op = &trace->ops.items[open->op];
    struct digest shape = digest_of_shape(sets, open);
    const uint64_t words[] = {shape.low,
                              shape.high,
                              open->kind[0],
                              open->kind[1],
                              open->accesses.items->address,
                              (uint64_t)op->issuer.rank << 8 | op->issuer.warp};
    size_t index =
        first_with_digest(&sets->index, digest_of(words, sizeof words), sets->list.count);
    if (index == sets->list.count)
        add_set(sets, trace, open, shape);
    op->access = sets->list.items[index].op.access;
    op->access.set = (uint32_t)index;
    open->accesses.count = 0;
}

void close_sets(struct access_sets *sets, struct linear_trace *trace) {
    for (size_t i = 0; i < sets->open_count; i++)
        close_set(sets, trace, &sets->open[i]);
    sets->open_count = 0;
}

/* Whether a weak access races depends on no more of its site than the flags and the operation. A
 * store of one value keeps its site, since its first occurrence stands for all in a finding. */
static void find_kind(const struct site_table *table, const struct op *op,
                      const struct access *access, uint64_t kind[2]) {
    const struct site *site = usage_site(table, access->usage);
    bool is_weak = !site->scope && !(site->flags & RT_SITE_POLLED) &&
                   !feeds_cas(table, access->usage) &&
                   usage_mode(access->usage) != MODE_WRITE_SAME_VALUE;
    uint64_t place = access->address < SHARED_BASE ? 0 : 1 + rank_of(access->address);
    kind[0] = (uint64_t)(is_weak ? site->flags : access->usage) << 32 | access->shape.lanes;
    kind[1] = (uint64_t)(op->by == BY_MBARRIER ? op->access.mbarrier : 0) << 32 | place << 16 |
              (uint64_t)site->operation << 8 | (uint64_t)usage_mode(access->usage) << 2 |
              (uint64_t)op->access.is_to_mbarrier << 1 | is_weak;
}

static bool are_simultaneous(const struct op *a, const struct op *b) {
    return a->time == b->time && is_same_warp(a->issuer, b->issuer);
}

void add_to_set(struct access_sets *sets, struct linear_trace *trace,
                const struct site_table *table, const struct op *op, const struct access *access) {
    assert(!trace->max_ops);
    if (is_write(access) && access->address >= SHARED_BASE)
        ranges_add(&sets->written, without_rank(extent_of_access(access)));
    if (sets->open_count == MAX_OPEN_SETS ||
        (sets->open_count && !are_simultaneous(op, &trace->ops.items[sets->open->op])))
        close_sets(sets, trace);
    uint64_t kind[2];
    find_kind(table, op, access, kind);
    struct open_set *open = sets->open;
    while (open < sets->open + sets->open_count &&
           (open->kind[0] != kind[0] || open->kind[1] != kind[1]))
        open++;
    if (open == sets->open + sets->open_count) {
        sets->open_count++;
        memcpy(open->kind, kind, sizeof kind);
        open->op = trace->ops.count;
        push_op(trace, *op);
        trace->ops.items[open->op].access.usage = access->usage;
    }
    PUSH(open->accesses) = *access;
}
