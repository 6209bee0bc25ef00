#include "analyzer/clocks/scribe.h"

static struct warp_notes *notes_of(struct scribe *scribe, struct place place) {
    return &scribe->warps.items[place.rank * scribe->facts->launch->layout.warps + place.warp];
}

static void forget_cluster(struct scribe *scribe) {
    FOR_EACH (notes, scribe->warps) {
        RELEASE(notes->copies.commits);
        RELEASE(notes->matrices.commits);
        RELEASE(notes->bulk_reads.commits);
        RELEASE(notes->bulk_writes.commits);
        RELEASE(notes->later_copies);
    }
    scribe->warps.count = scribe->written.list.count = 0;
    mbarriers_release(&scribe->mbarriers);
}

void scribe_begin(struct scribe *scribe, const struct launch_facts *facts, uint32_t first_block) {
    forget_cluster(scribe);
    script_begin(&scribe->script, first_block);
    scribe->facts = facts;
    scribe->is_confused = false;
    scribe->last_ticket = 0;
    while (scribe->warps.count < (size_t)blocks_per_unit(facts) * facts->launch->layout.warps)
        PUSH(scribe->warps) = (struct warp_notes){0};
}

void scribe_release(struct scribe *scribe) {
    forget_cluster(scribe);
    script_release(&scribe->script);
    RELEASE(scribe->warps);
    RELEASE(scribe->written.list);
}

uint64_t scribe_resolve(struct scribe *scribe, struct place place, uint64_t address) {
    if (address < SHARED_BASE)
        return address;
    uint64_t peer = rt_unpack(address, RT_SHARED_PEER);
    bool exists = peer <= blocks_per_unit(scribe->facts) && address - SHARED_BASE <= UINT32_MAX;
    scribe->is_confused |= !exists;
    return SHARED_BASE + rt_pack(peer && exists ? peer - 1 : place.rank, RT_SHARED_PEER) +
           rt_unpack(address, RT_SHARED_OFFSET);
}

/* One move for each stretch of lanes with the same flag. */
static void add_flag_moves(struct script *script, struct move move,
                           const struct strong_read flags[RT_WARP_LANES]) {
    for (uint32_t rest = move.lanes; rest; rest &= ~move.lanes) {
        struct strong_read flag = flags[__builtin_ctz(rest)];
        move.lanes = 0;
        FOR_EACH_BIT (lane, rest) {
            if (flags[lane].address != flag.address || flags[lane].scope != flag.scope)
                break;
            move.lanes |= 1U << lane;
        }
        move.flag.address = flag.address;
        move.flag.scope = flag.scope;
        if (flag.scope)
            script_add(script, move);
    }
}

void scribe_begin_access(struct scribe *scribe, struct place place, const struct rt_event *event,
                         const struct site *site) {
    struct warp_notes *notes = notes_of(scribe, place);
    struct move publication = notes->publication;
    notes->publication.lanes = 0;
    bool may_be_volatile = publication.lanes && (event->flags & RT_ACCESS_SHARED);
    uint8_t scope = site->scope || !may_be_volatile ? site->scope : (uint8_t)RT_SCOPE_BLOCK;
    notes->is_publishing = publication.lanes && site->scope;
    if (!scope)
        return;
    uint64_t last = event->address + (uint64_t)((int64_t)event->stride * (event->count - 1)) +
                    (event->flags & RT_ACCESS_SHARED ? SHARED_BASE : 0);
    struct strong_read written[RT_WARP_LANES];
    struct strong_read *flags = event->flags & RT_ACCESS_READ ? notes->last_reads : written;
    /* A lane without an access of its own has voted, and the first made it for all. */
    FOR_EACH_BIT (lane, event->shape.lanes | publication.lanes) {
        int64_t offset = event->shape.lanes >> lane & 1 ? rt_lane_offset(&event->shape, lane) : 0;
        flags[lane] =
            (struct strong_read){scribe_resolve(scribe, place, last + (uint64_t)offset), scope};
    }
    add_flag_moves(&scribe->script, publication, flags);
}

static enum agent agent_of(const struct site_table *table, uint32_t usage) {
    const struct site *site = usage_site(table, usage);
    if (site->flags & RT_SITE_TRANSFER)
        return AGENT_MBARRIER;
    if (site->flags & RT_SITE_MATRIX)
        return AGENT_MATRICES;
    if (site->flags & RT_SITE_BULK_GROUP)
        return usage_mode(usage) == MODE_READ ? AGENT_BULK_READS : AGENT_BULK_WRITES;
    return site->operation == RT_OP_ASYNC_COPY ? AGENT_COPIES : AGENT_THREAD;
}

void scribe_add_access(struct scribe *scribe, struct place place, uint32_t lanes,
                       struct access access) {
    struct warp_notes *notes = notes_of(scribe, place);
    enum agent agent = agent_of(scribe->facts->table, access.usage);
    struct move move = {
        MOVE_ACCESS, place, lanes,
        .access = {0, (uint16_t)notes->mbarrier, (uint8_t)agent, notes->is_publishing}};
    if (usage_mode(access.usage) != MODE_READ)
        ranges_add(&scribe->written, without_rank(extent_of_access(&access)));
    /* A run stands where it began, and must not seem pending during what came before its rest. */
    if ((agent == AGENT_COPIES || agent == AGENT_MATRICES) && access.count > 1) {
        struct later_copy rest = {move, access};
        rest.access.address += (uint64_t)(int64_t)access.stride;
        rest.access.count--;
        PUSH(notes->later_copies) = rest;
        access.count = 1;
    }
    script_add_access(&scribe->script, move, &access);
}

static void meet_cluster(struct script *script, const struct warp_notes *notes, struct move move,
                         enum move_kind kind) {
    uint32_t lanes = move.lanes;
    move.kind = (uint8_t)kind;
    for (uint32_t odd = 0; odd < 2; odd++) {
        move.slot = FIRST_CLUSTER_SLOT + odd;
        move.lanes = lanes & (odd ? notes->odd_meeting : ~notes->odd_meeting);
        if (move.lanes)
            script_add(script, move);
    }
}

static void use_mbarrier(struct scribe *scribe, struct place place, const struct rt_event *event) {
    struct mbarrier_use use = {
        place,
        event->shape.lanes,
        scribe_resolve(scribe, place,
                       SHARED_BASE + rt_unpack(event->operands[1], RT_MBARRIER_ADDRESS)),
        (enum rt_mbarrier_action)rt_unpack(event->argument, RT_MBARRIER_ACTION),
        (uint32_t)rt_unpack(event->argument, RT_MBARRIER_VALUE),
        (uint32_t)rt_unpack(event->operands[1], RT_MBARRIER_OPEN_PHASE),
    };
    uint32_t index = 0;
    scribe->is_confused |= !mbarriers_use(&scribe->mbarriers, &scribe->script, &use, &index);
    if (use.action == RT_MBARRIER_TRANSFER)
        notes_of(scribe, place)->mbarrier = index;
}

/* These meetings are not counted off, so a barrier keeps all that it has been given. */
static void use_barriers(struct script *script, struct move move, enum move_kind kind,
                         uint32_t barriers) {
    move.kind = (uint8_t)kind;
    FOR_EACH_BIT (id, barriers % (1U << BARRIER_IDS)) {
        move.slot = barrier_slot(move.place.rank, id);
        script_add(script, move);
    }
}

static void take_ticketed_event(struct scribe *scribe, struct move move,
                                const struct rt_event *event) {
    struct warp_notes *notes = notes_of(scribe, move.place);
    scribe->is_confused |= event->operands[0] < scribe->last_ticket;
    scribe->last_ticket = move.flag.ticket = event->operands[0];
    move.flag.ordering_scope = (uint8_t)rt_unpack(event->argument, RT_ORDER_SCOPE);
    if (event->kind == RT_EVENT_PUBLISH) {
        move.kind = MOVE_PUBLISH;
        notes->publication = move;
    } else if (event->kind == RT_EVENT_OBSERVE) {
        move.kind = MOVE_OBSERVE;
        add_flag_moves(&scribe->script, move, notes->last_reads);
    } else if (event->kind == RT_EVENT_CLUSTER_ARRIVE) {
        meet_cluster(&scribe->script, notes, move, MOVE_GIVE);
    } else if (event->kind == RT_EVENT_CLUSTER_WAIT) {
        meet_cluster(&scribe->script, notes, move, MOVE_TAKE);
        notes->odd_meeting ^= move.lanes;
    } else if (event->kind == RT_EVENT_SIGNAL) {
        use_barriers(&scribe->script, move, MOVE_GIVE, event->argument);
    } else if (event->kind == RT_EVENT_RESUME) {
        use_barriers(&scribe->script, move, MOVE_TAKE, 1U << event->argument % BARRIER_IDS);
    } else if (event->kind == RT_EVENT_MBARRIER) {
        use_mbarrier(scribe, move.place, event);
    }
}

static bool is_in_warpgroup(const struct scribe *scribe, struct place place) {
    return (place.warp | (WARPGROUP_WARPS - 1U)) < scribe->facts->launch->layout.warps;
}

bool scribe_awaits_warpgroup(struct scribe *scribe, struct place place,
                             const struct rt_event *event) {
    if (event->kind != RT_EVENT_AWAIT_MATRICES || !is_in_warpgroup(scribe, place))
        return false;
    const struct warp_notes *own = notes_of(scribe, place);
    const struct warp_notes *first = own - place.warp % WARPGROUP_WARPS;
    bool awaits = false;
    for (const struct warp_notes *other = first; other < first + WARPGROUP_WARPS; other++)
        awaits |= (uint64_t)other->matrix_groups + event->argument < own->matrix_groups;
    return awaits;
}

/* Four warps make a wgmma together, and it ends for all of them at once. */
static void share_with_warpgroup(struct scribe *scribe, struct move move,
                                 const struct rt_event *event) {
    struct warp_notes *notes = notes_of(scribe, move.place);
    bool commits = event->kind == RT_EVENT_COMMIT_MATRICES;
    uint32_t newer = commits ? 0 : event->argument;
    notes->matrix_groups += commits;
    if (newer >= notes->matrix_groups || !is_in_warpgroup(scribe, move.place))
        return;
    uint32_t warpgroup =
        ((uint32_t)move.place.rank * RT_BLOCK_WARPS + move.place.warp) / WARPGROUP_WARPS;
    move.slot = FIRST_WARPGROUP_SLOT + warpgroup * WARPGROUP_SLOTS +
                (notes->matrix_groups - newer) % WARPGROUP_SLOTS;
    move.kind = commits ? MOVE_GIVE : MOVE_TAKE;
    script_add(&scribe->script, move);
    move.kind = MOVE_GIVE_MATRICES;
    if (commits)
        script_add(&scribe->script, move);
}

static void take_group_event(struct script *script, struct warp_notes *notes, struct move move,
                             const struct rt_event *event) {
    bool is_copy = event->kind == RT_EVENT_COMMIT_COPIES || event->kind == RT_EVENT_AWAIT_COPIES;
    struct groups *groups = is_copy ? &notes->copies : &notes->matrices;
    move.kind = MOVE_END_GROUPS;
    move.groups.agent = is_copy ? AGENT_COPIES : AGENT_MATRICES;
    if (event->kind == RT_EVENT_COMMIT_COPIES || event->kind == RT_EVENT_COMMIT_MATRICES)
        PUSH(groups->commits) = (struct commit){move.lanes, script->now};
    else
        groups_await(groups, script, move, event->argument);
}

static void take_bulk_event(struct script *script, struct warp_notes *notes, struct move move,
                            const struct rt_event *event) {
    if (event->kind == RT_EVENT_COMMIT_BULK) {
        PUSH(notes->bulk_reads.commits) = (struct commit){move.lanes, script->now};
        PUSH(notes->bulk_writes.commits) = (struct commit){move.lanes, script->now};
        return;
    }
    uint32_t left = (uint32_t)rt_unpack(event->argument, RT_BULK_GROUPS_LEFT);
    move.kind = MOVE_END_GROUPS;
    move.groups.agent = AGENT_BULK_READS;
    groups_await(&notes->bulk_reads, script, move, left);
    move.groups.agent = AGENT_BULK_WRITES;
    if (!rt_unpack(event->argument, RT_BULK_READS_ONLY))
        groups_await(&notes->bulk_writes, script, move, left);
}

void scribe_take_event(struct scribe *scribe, struct place place, const struct rt_event *event) {
    struct script *script = &scribe->script;
    struct warp_notes *notes = notes_of(scribe, place);
    FOR_EACH (rest, notes->later_copies)
        script_add_access(script, rest->move, &rest->access);
    notes->later_copies.count = 0;
    script->now++;
    scribe->is_confused |= notes->publication.lanes != 0;
    struct move move = {.place = place, .lanes = event->shape.lanes};
    switch (event->kind) {
    case RT_EVENT_COMMIT_COPIES:
    case RT_EVENT_AWAIT_COPIES:
        take_group_event(script, notes, move, event);
        break;
    case RT_EVENT_COMMIT_MATRICES:
    case RT_EVENT_AWAIT_MATRICES:
        take_group_event(script, notes, move, event);
        share_with_warpgroup(scribe, move, event);
        break;
    case RT_EVENT_COMMIT_BULK:
    case RT_EVENT_AWAIT_BULK:
        take_bulk_event(script, notes, move, event);
        break;
    case RT_EVENT_FENCE:
        move.kind = MOVE_FENCE;
        move.fence.scope = (uint8_t)rt_unpack(event->argument, RT_ORDER_SCOPE);
        move.fence.releases = rt_unpack(event->argument, RT_FENCE_RELEASES);
        move.fence.acquires = rt_unpack(event->argument, RT_FENCE_ACQUIRES);
        move.fence.is_uncertain = rt_unpack(event->argument, RT_FENCE_UNCERTAIN);
        script_add(script, move);
        break;
    case RT_EVENT_PROXY_FENCE:
        move.kind = MOVE_PROXY_FENCE;
        move.spaces = event->argument;
        script_add(script, move);
        break;
    case RT_EVENT_EXIT:
        if (scribe->facts->summary->has_cluster_barriers)
            meet_cluster(script, notes, move, MOVE_GIVE);
        break;
    default:
        if (rt_has_ticket(event->kind))
            take_ticketed_event(scribe, move, event);
    }
}
