#include "analyzer/sync/flags.h"

static bool reaches(unsigned scope, unsigned level) {
    return scope >= RT_SCOPE_BLOCK + level;
}

/* Machine code gives shared memory no scope, and nothing beyond the cluster can reach it. */
static bool flag_works_at(const struct cast *cast, const struct move *move, unsigned level) {
    if (level == LEVEL_CLUSTER && cast->blocks == 1)
        return false;
    return move->flag.address >= SHARED_BASE ? level <= LEVEL_CLUSTER
                                             : reaches(move->flag.scope, level);
}

static struct flag *item_of(struct flag_table *table, uint64_t key) {
    return ITEM_OF(table->list, table->index, key);
}

static struct flag *widest_flag(struct scene_flags *flags, uint64_t address) {
    return item_of(address >= SHARED_BASE ? &flags->cluster : &flags->launch->table, address);
}

/* Addresses have 57 bits, apart from the one for shared memory. */
static struct flag *flag_at(struct scene_flags *flags, const struct move *move, unsigned level) {
    if (level == LEVEL_BLOCK)
        return item_of(&flags->blocks, move->flag.address | rt_pack(move->place.rank, 57, 5));
    return item_of(level == LEVEL_CLUSTER ? &flags->cluster : &flags->launch->table,
                   move->flag.address);
}

static void fence(const struct cast *cast, const struct move *move) {
    struct warp_knowledge *warp = knowledge_of(cast, move->place);
    unsigned levels = move->fence.scope < LEVEL_COUNT ? move->fence.scope : LEVEL_COUNT;
    FOR_EACH_BIT (lane, move->lanes) {
        struct fences *fences = fences_of(warp, lane);
        for (unsigned level = levels; move->fence.acquires && level-- > 0;) {
            clock_join(cast->pool, &warp->known[lane], fences->observed[level]);
            clock_set(cast->pool, &fences->observed[level], 0);
        }
        for (unsigned level = 0; move->fence.releases && level < levels; level++) {
            clock_set(cast->pool, &fences->released[level], warp->known[lane]);
            fences->released_at[level] = move->time;
        }
    }
}

/* Lanes that fenced together are taken together. */
static void publish_fenced(const struct cast *cast, const struct move *move, unsigned level,
                           struct flag *flag) {
    const struct warp_knowledge *warp = knowledge_of(cast, move->place);
    for (uint32_t rest = move->lanes & warp->fenced_lanes, alike = 0; rest; rest &= ~alike) {
        uint32_t time = warp->fences[__builtin_ctz(rest)].released_at[level];
        alike = 0;
        FOR_EACH_BIT (lane, rest)
            alike |= (uint32_t)(warp->fences[lane].released_at[level] == time) << lane;
        FOR_EACH_BIT (lane, alike)
            clock_join(cast->pool, &flag->released, warp->fences[lane].released[level]);
        clock_raise(cast->pool, &flag->released, entries_of(cast, move->place, AGENT_THREAD, alike),
                    time);
    }
}

static void publish(struct scene_flags *flags, const struct cast *cast, const struct move *move) {
    widest_flag(flags, move->flag.address)->is_published = true;
    for (unsigned level = 0; level < LEVEL_COUNT; level++) {
        if (!flag_works_at(cast, move, level))
            continue;
        struct flag *flag = flag_at(flags, move, level);
        if (reaches(move->flag.ordering_scope, level))
            cast_give(cast, move, &flag->released);
        else
            publish_fenced(cast, move, level, flag);
    }
}

static struct clock_part entry_of_flag(const struct launch_flags *flags, uint32_t number) {
    return one_entry(flags->first_entry + number - 1);
}

static void observe(struct scene_flags *flags, const struct cast *cast, const struct move *move) {
    struct warp_knowledge *warp = knowledge_of(cast, move->place);
    for (unsigned level = LEVEL_COUNT; level-- > 0;) {
        if (!flag_works_at(cast, move, level))
            continue;
        tree_clock released = flag_at(flags, move, level)->released;
        if (flags->launch->always_acquires || reaches(move->flag.ordering_scope, level))
            cast_take(cast, move, released);
        else
            FOR_EACH_BIT (lane, move->lanes)
                clock_join(cast->pool, &fences_of(warp, lane)->observed[level], released);
    }
    struct flag *flag = widest_flag(flags, move->flag.address);
    flag->is_observed = true;
    if (flag->number)
        cast_raise(cast, move, entry_of_flag(flags->launch, flag->number), flag->writes);
}

void flags_play(struct scene_flags *flags, const struct cast *cast, const struct move *move) {
    if (move->kind == MOVE_FENCE)
        fence(cast, move);
    else if (move->kind == MOVE_PUBLISH)
        publish(flags, cast, move);
    else
        observe(flags, cast, move);
}

struct flag_write flags_number_write(struct scene_flags *flags, uint64_t address) {
    struct flag *flag = widest_flag(flags, address);
    if (!flag->number)
        flag->number = ++flags->launch->numbered;
    return (struct flag_write){flag->number, flag->writes++};
}

bool has_seen_write(const struct launch_flags *flags, const struct clock_pool *pool,
                    tree_clock known, struct flag_write write) {
    return write.flag &&
           !clock_lacks(pool, known, entry_of_flag(flags, write.flag), write.sequence);
}

bool reads_foreign_flag(const struct launch_flags *flags) {
    FOR_EACH (flag, flags->table.list)
        if (flag->is_observed && !flag->is_published)
            return true;
    return false;
}

void flag_table_release(struct flag_table *table, struct clock_pool *pool) {
    FOR_EACH (flag, table->list)
        clock_set(pool, &flag->released, 0);
    RELEASE(table->list);
    map_release(&table->index);
}
