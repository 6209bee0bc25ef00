/* An access on its way into a linear trace: it is split by the blocks whose shared memory it
 * reaches, and gets the checks that need no clocks. */
#include "analyzer/replay/block_replay.h"

static void check_piece(struct block_replay *replay, const struct rt_event *event,
                        struct access access) {
    struct access local = access;
    local.address = without_rank((struct range){access.address, access.address}).start;
    struct block_replay *owner =
        access.address < SHARED_BASE
            ? replay
            : replay->replayer->blocks[rt_unpack(access.address, RT_SHARED_PEER)];
    /* Lanes that make no init may report one, with any address. */
    if (event->kind != RT_EVENT_MBARRIER ||
        !(usage_site(replay->block.facts->table, access.usage)->flags & RT_SITE_WARP_WIDE))
        check_bounds(&replay->block, &local);
    /* The rest of a run would be judged at the owner's next event, not at this warp's. */
    if (owner != replay && !is_write(&access))
        local.count = 1;
    if (event->kind != RT_EVENT_ACCESS || !(event->flags & ACCESS_PARTLY_UNUSED))
        unwritten_take_access(&owner->unwritten, &replay->block, &local);
}

/* All of the access lies in one block's shared memory, or in global memory. */
static void take_piece(const struct warp_replay *warp, const struct rt_event *event,
                       struct access access) {
    struct block_replay *replay = warp->replay;
    const struct launch_facts *facts = replay->block.facts;
    access.address = with_rank(replay->builder, warp->id, access.address);
    if (!replay->replayer->only_builds)
        check_piece(replay, event, access);
    if (!may_race(facts, &access) &&
        !(replay->replayer->keeps_flags && usage_site(facts->table, access.usage)->scope))
        return;
    if (is_in_reused_heap(facts->summary, &access)) {
        replay->block.result->gaps |= GAP_ORDERED_HEAP;
        return;
    }
    if (!replay->replayer->only_builds)
        add_global_spans(&replay->detector, &access);
    builder_add_access(replay->builder, warp->id, event->shape.lanes, access);
}

static bool has_one_owner(const struct access *access) {
    struct range starts =
        extent_of(&access->shape, access->address, 0, access->stride, access->count);
    return access->address < SHARED_BASE ||
           (starts.start ^ starts.end) <= rt_field_max(RT_SHARED_OFFSET);
}

/* Of the checks of single accesses, an operand of wgmma needs only that of its bounds. */
static bool is_needless_operand(const struct block_replay *replay, const struct access *access) {
    const struct launch_facts *facts = replay->block.facts;
    if (!replay->builder->sets || is_write(access) ||
        !(usage_site(facts->table, access->usage)->flags & RT_SITE_MATRIX))
        return false;
    struct range extent = extent_of_access(access);
    return contains(replay->unwritten.written.shared, extent) &&
           leaves_out_read(replay->builder->sets, extent);
}

void build_access(const struct warp_replay *warp, const struct rt_event *event,
                  const struct access *access) {
    if (is_needless_operand(warp->replay, access))
        return;
    if (has_one_owner(access)) {
        take_piece(warp, event, *access);
        return;
    }
    FOR_EACH_BIT (lane, access->shape.lanes) {
        struct access piece = access_of_lane(access, lane);
        piece.count = has_one_owner(&piece) ? access->count : 1;
        for (uint32_t done = 0; done < access->count; done += piece.count) {
            take_piece(warp, event, piece);
            piece.address += (uint64_t)(int64_t)piece.stride;
        }
    }
}

/* An init is a plain write. Its uses race only with writes, so they count as reads. */
void build_mbarrier_access(const struct warp_replay *warp, const struct rt_event *event,
                           uint32_t site) {
    struct block_replay *replay = warp->replay;
    const struct site_table *table = replay->block.facts->table;
    if (!table->has_mbarriers || !table->has_own_sites || site == NO_SITE ||
        (table->sites.items[site].operation != RT_OP_MBARRIER &&
         !(table->sites.items[site].flags & RT_SITE_TRANSFER)))
        return;
    uint64_t action = rt_unpack(event->argument, RT_MBARRIER_ACTION);
    /* cuda::pipeline lets one lane speak for its warp without a __syncwarp, and then invalidates.
     */
    if (action == RT_MBARRIER_INVALIDATE)
        return;
    uint64_t address = SHARED_BASE + rt_unpack(event->operands[1], RT_MBARRIER_ADDRESS);
    struct access access = {with_rank(replay->builder, warp->id, address),
                            {event->shape.lanes},
                            .count = 1,
                            .width = sizeof(uint64_t),
                            .usage =
                                usage_of(site, action == RT_MBARRIER_INIT ? MODE_WRITE : MODE_READ),
                            .warp = warp->id.warp};
    if (!replay->replayer->only_builds)
        check_piece(replay, event, access);
    builder_add_mbarrier_access(replay->builder, warp->id, access);
}
