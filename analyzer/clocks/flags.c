/* Release and acquire through flags, with the scopes and fences of the PTX memory model. */
#include "analyzer/clocks/thread_clocks.h"

static bool reaches(unsigned scope, unsigned level) {
    return scope >= RT_SCOPE_BLOCK + level;
}

/* Nothing beyond the cluster can reach shared memory. */
static unsigned widest_level(uint64_t address, unsigned scope) {
    assert(scope >= RT_SCOPE_BLOCK);
    if (address >= SHARED_BASE && reaches(scope, LEVEL_CLUSTER))
        return LEVEL_CLUSTER;
    return reaches(scope, LEVEL_DEVICE) ? LEVEL_DEVICE : scope - RT_SCOPE_BLOCK;
}

static bool works_at(const struct thread_clocks *threads, const struct op *op, unsigned level) {
    return level <= widest_level(op->flag.address, op->flag.scope) &&
           (level != LEVEL_CLUSTER || threads->blocks > 1);
}

static struct flag_table *table_at(struct thread_clocks *threads, unsigned level) {
    return level == LEVEL_DEVICE ? &threads->launch->flags : &threads->flags[level];
}

/* Addresses have 57 bits, apart from the one for shared memory. */
static uint64_t key_of(struct warp_id id, uint64_t address, unsigned level) {
    return address | rt_pack(level == LEVEL_BLOCK ? id.rank : 0, 57, 5);
}

/* NULL if nothing has used it. */
static struct flag *find_flag(struct thread_clocks *threads, struct warp_id id, uint64_t address,
                              unsigned level) {
    struct flag_table *table = table_at(threads, level);
    uint32_t place = map_get(&table->index, key_of(id, address, level));
    return place ? &table->list.items[place - 1] : NULL;
}

static struct flag *flag_at(struct thread_clocks *threads, struct warp_id id, uint64_t address,
                            unsigned level) {
    struct flag *known = find_flag(threads, id, address, level);
    struct flag_table *table = table_at(threads, level);
    return known ? known : ITEM_OF(table->list, table->index, key_of(id, address, level));
}

static void apply_restricted_fence(const struct thread_clocks *threads, struct op op,
                                   unsigned levels) {
    struct warp_clocks *warp = clocks_of(threads, op.issuer);
    enum layer layer =
        op.fence.restriction == RT_FENCE_FOR_MBARRIER_INIT ? LAYER_INITS : LAYER_SHARED;
    FOR_EACH_BIT (lane, op.lanes) {
        for (unsigned level = 0; op.fence.acquires && level < levels; level++)
            clock_join_as_layer(threads->pool, &warp->lanes[lane], layer,
                                fences_of(warp, level, 1U << lane)->observed[lane]);
        vclock past = 0;
        op.lanes = 1U << lane;
        release_to(threads, &op, &past);
        for (unsigned level = 0; op.fence.releases && level < levels; level++)
            clock_join_as_layer(threads->pool, &fences_of(warp, level, op.lanes)->released[lane],
                                layer, past);
        clock_set(threads->pool, &past, 0);
    }
}

void apply_fence(const struct thread_clocks *threads, const struct op *op) {
    struct warp_clocks *warp = clocks_of(threads, op->issuer);
    unsigned levels = op->fence.scope < LEVEL_COUNT ? op->fence.scope : LEVEL_COUNT;
    if (op->fence.restriction) {
        apply_restricted_fence(threads, *op, levels);
        return;
    }
    for (unsigned level = levels; op->fence.acquires && level-- > 0;) {
        vclock *observed = warp->fences[level].observed;
        FOR_EACH_GROUP (group, observed, op->lanes & warp->fenced_lanes[level]) {
            merge_into_each(threads->pool, warp->lanes, group, clock_join,
                            observed[__builtin_ctz(group)]);
            merge_into_each(threads->pool, observed, group, clock_set, 0);
        }
    }
    for (unsigned level = 0; op->fence.releases && level < levels; level++) {
        struct fence_clocks *fences = fences_of(warp, level, op->lanes);
        FOR_EACH_GROUP (group, warp->lanes, op->lanes)
            merge_into_each(threads->pool, fences->released, group, clock_set,
                            warp->lanes[__builtin_ctz(group)]);
        FOR_EACH_BIT (lane, op->lanes)
            fences->released_at[lane] = op->time;
    }
}

/* A relaxed write without a fence before it releases nothing. */
static bool releases_at(const struct thread_clocks *threads, const struct op *op, unsigned level) {
    return works_at(threads, op, level) &&
           (level == LEVEL_DEVICE || !op->flag.is_only_for_others) &&
           (reaches(op->flag.ordering_scope, level) ||
            (op->lanes & clocks_of(threads, op->issuer)->fenced_lanes[level]));
}

void apply_publish(struct thread_clocks *threads, const struct op *op) {
    for (unsigned level = 0; level < LEVEL_COUNT; level++) {
        if (!releases_at(threads, op, level))
            continue;
        struct flag *flag = flag_at(threads, op->issuer, op->flag.address, level);
        if (reaches(op->flag.ordering_scope, level))
            release_to(threads, op, &flag->released);
        else
            join_fenced(threads, op->issuer, op->lanes, level, &flag->released);
    }
}

static struct clock_part entry_of_flag(const struct launch_clocks *launch, uint32_t number) {
    return one_entry(launch->first_flag_entry + number - 1);
}

void apply_observe(struct thread_clocks *threads, const struct op *op) {
    bool acquires = threads->launch->always_acquires ||
                    (threads->launch->counters_acquire && op->flag.is_counter);
    for (unsigned level = widest_level(op->flag.address, RT_SCOPE_DEVICE) + 1; level-- > 0;) {
        const struct flag *flag =
            op->lanes ? find_flag(threads, op->issuer, op->flag.address, level) : NULL;
        if (!flag)
            continue;
        vclock released = works_at(threads, op, level) ? flag->released : 0;
        if (acquires || reaches(op->flag.ordering_scope, level))
            acquire(threads, op, released);
        else
            observe(threads, op, level, released);
        if (flag->number)
            acquire_entries(threads, op, entry_of_flag(threads->launch, flag->number),
                            flag->writes);
    }
}

struct flag_write count_flag_write(struct thread_clocks *threads, struct warp_id id,
                                   uint64_t address, uint8_t scope) {
    struct flag *flag = flag_at(threads, id, address, widest_level(address, scope));
    if (!flag->number)
        flag->number = ++threads->launch->numbered_flags;
    return (struct flag_write){flag->number, flag->writes++};
}

bool has_seen_write(const struct launch_clocks *launch, vclock clock, unsigned layers,
                    struct flag_write write) {
    return write.flag && !lacking_in_layers(launch, clock, layers,
                                            entry_of_flag(launch, write.flag), write.sequence);
}

void flag_table_release(struct flag_table *table, struct clock_pool *pool) {
    FOR_EACH (flag, table->list)
        clock_set(pool, &flag->released, 0);
    RELEASE(table->list);
    map_release(&table->index);
}
