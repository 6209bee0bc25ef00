#include "analyzer/clocks/flags.h"

static bool reaches(unsigned scope, unsigned level) {
    return scope >= RT_SCOPE_BLOCK + level;
}

/* Machine code gives shared memory no scope, and nothing beyond the cluster can reach it. */
static unsigned widest_level(uint64_t address, unsigned scope) {
    if (address >= SHARED_BASE)
        return LEVEL_CLUSTER;
    return reaches(scope, LEVEL_DEVICE) ? LEVEL_DEVICE : scope - RT_SCOPE_BLOCK;
}

static bool flag_works_at(const struct cast *cast, const struct move *move, unsigned level) {
    return level <= widest_level(move->flag.address, move->flag.scope) &&
           (level != LEVEL_CLUSTER || cast->blocks > 1);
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

static void publish(struct scene_flags *flags, const struct cast *cast, const struct move *move) {
    widest_flag(flags, move->flag.address)->is_published = true;
    for (unsigned level = 0; level < LEVEL_COUNT; level++) {
        if (!flag_works_at(cast, move, level))
            continue;
        struct flag *flag = flag_at(flags, move, level);
        if (reaches(move->flag.ordering_scope, level))
            cast_give(cast, move, &flag->released);
        else
            cast_gather_released(cast, move->place, move->lanes, level, &flag->released);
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
    widest_flag(flags, move->flag.address)->is_observed = true;
    for (unsigned level = 0; level <= widest_level(move->flag.address, RT_SCOPE_DEVICE); level++) {
        const struct flag *flag = flag_at(flags, move, level);
        if (flag->number)
            cast_raise(cast, move, entry_of_flag(flags->launch, flag->number), flag->writes);
    }
}

void flags_play(struct scene_flags *flags, const struct cast *cast, const struct move *move) {
    if (move->kind == MOVE_FENCE)
        fence(cast, move);
    else if (move->kind == MOVE_PUBLISH)
        publish(flags, cast, move);
    else
        observe(flags, cast, move);
}

struct flag_write flags_number_write(struct scene_flags *flags, struct place place,
                                     uint64_t address, uint8_t scope) {
    struct move write = {.place = place, .flag.address = address};
    struct flag *flag = flag_at(flags, &write, widest_level(address, scope));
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
