#include "analyzer/clocks/trace_builder.h"

struct flag_access {
    uint64_t address;
    uint8_t scope;
    bool is_counter;
    uint16_t elements; /* A bit for the first byte of each; 0 if there has been no access. */
};

struct deferred_run {
    struct op op;
    struct access access;
};

struct warp_state {
    struct flag_access last_reads[RT_WARP_LANES];
    struct op publication; /* That waits for its access, if it has lanes. */
    bool is_publishing;    /* With the current access. */
    uint32_t mbarrier;     /* Of the last transfer. */
    uint32_t odd_phase;    /* The lanes whose next cluster barrier has the second object. */
    struct async_groups groups;
    uint32_t matrix_groups; /* All that it has committed. */
    VECTOR(struct deferred_run) deferred;
};

static struct warp_state *state_of(const struct trace_builder *builder, struct warp_id id) {
    size_t index = (size_t)id.rank * builder->facts->launch->layout->warps + id.warp;
    assert(index < builder->warps.count);
    return &builder->warps.items[index];
}

static void forget_unit(struct trace_builder *builder) {
    FOR_EACH (warp, builder->warps) {
        async_groups_release(&warp->groups);
        RELEASE(warp->deferred);
    }
    builder->warps.count = builder->written.list.count = 0;
    builder->mbarriers.count = builder->mbarrier_addresses.count = 0;
    map_release(&builder->mbarrier_index);
}

void builder_begin(struct trace_builder *builder, const struct launch_facts *facts,
                   uint32_t first_block, struct access_sets *sets) {
    forget_unit(builder);
    struct linear_trace *trace = &builder->trace;
    trace->ops.count = trace->accesses.count = trace->units.count = trace->now = 0;
    push_unit(trace, first_block);
    builder->facts = facts;
    builder->sets = sets;
    if (sets)
        sets_begin(sets, facts->launch->kernel);
    builder->is_inconsistent = false;
    builder->last_ticket = 0;
    while (builder->warps.count < (size_t)blocks_per_unit(facts) * facts->launch->layout->warps)
        PUSH(builder->warps) = (struct warp_state){0};
}

void builder_release(struct trace_builder *builder) {
    forget_unit(builder);
    linear_trace_release(&builder->trace);
    RELEASE(builder->warps);
    RELEASE(builder->written.list);
    RELEASE(builder->mbarriers);
    RELEASE(builder->mbarrier_addresses);
}

uint64_t with_rank(struct trace_builder *builder, struct warp_id issuer, uint64_t address) {
    if (address < SHARED_BASE)
        return address;
    uint64_t peer = rt_unpack(address, RT_SHARED_PEER);
    bool exists = peer <= blocks_per_unit(builder->facts) && address - SHARED_BASE <= UINT32_MAX;
    builder->is_inconsistent |= !exists;
    return SHARED_BASE + rt_pack(peer && exists ? peer - 1 : issuer.rank, RT_SHARED_PEER) +
           rt_unpack(address, RT_SHARED_OFFSET);
}

/* One operation for each series of lanes with the same flag. */
static void push_flag_ops(struct linear_trace *trace, struct op op,
                          const struct flag_access flags[RT_WARP_LANES]) {
    for (uint32_t rest = op.lanes; rest; rest &= ~op.lanes) {
        struct flag_access flag = flags[__builtin_ctz(rest)];
        op.lanes = 0;
        FOR_EACH_BIT (lane, rest) {
            if (flags[lane].address != flag.address || flags[lane].scope != flag.scope ||
                flags[lane].is_counter != flag.is_counter || flags[lane].elements != flag.elements)
                break;
            op.lanes |= 1U << lane;
        }
        op.flag.scope = flag.scope;
        op.flag.is_counter = flag.is_counter;
        FOR_EACH_BIT (byte, flag.elements) {
            op.flag.address = flag.address + byte;
            push_next_op(trace, op);
        }
    }
}

static uint16_t elements_of(const struct site *site, const struct rt_event *event) {
    uint32_t starts = 0;
    for (uint32_t byte = 0; byte < MAX_ELEMENT_WIDTH;
         byte += element_bytes(site, MAX_ELEMENT_WIDTH))
        starts |= 1U << byte;
    return (uint16_t)(starts & event->byte_mask ? starts & event->byte_mask : 1);
}

/* RT_EVENT_PUBLISH stands before its write, and RT_EVENT_OBSERVE after its read. */
void builder_begin_access(struct trace_builder *builder, struct warp_id issuer,
                          const struct rt_event *event, const struct site *site) {
    struct warp_state *warp = state_of(builder, issuer);
    struct op publication = warp->publication;
    warp->publication.lanes = 0;
    bool may_be_volatile = publication.lanes && (event->flags & RT_ACCESS_SHARED);
    uint8_t scope = site->scope;
    if ((scope || may_be_volatile) && (event->flags & RT_ACCESS_SHARED))
        scope = (uint8_t)scope_in_shared(builder->facts->table, site);
    warp->is_publishing = publication.lanes && site->scope;
    /* Unlike that of a bulk copy, the completion of st.async releases. */
    if ((site->flags & RT_SITE_TRANSFER) && !(site->flags & RT_SITE_ASYNC_PROXY) &&
        site->operation != RT_OP_ASYNC_COPY)
        push_next_op(&builder->trace, (struct op){OP_RELEASE, issuer, .lanes = event->shape.lanes,
                                                  .object = arrivals_of_mbarrier(warp->mbarrier)});
    if (!scope)
        return;
    uint64_t last = event->address + (uint64_t)((int64_t)event->stride * (event->count - 1)) +
                    (event->flags & RT_ACCESS_SHARED ? SHARED_BASE : 0);
    struct flag_access written[RT_WARP_LANES];
    struct flag_access *flags = event->flags & RT_ACCESS_READ ? warp->last_reads : written;
    struct flag_access flag = {0, scope, is_counter(site), elements_of(site, event)};
    /* A lane without an access of its own has voted, and the first made it for all. */
    FOR_EACH_BIT (lane, event->shape.lanes | publication.lanes) {
        int64_t offset = event->shape.lanes >> lane & 1 ? rt_lane_offset(&event->shape, lane) : 0;
        flag.address = with_rank(builder, issuer, last + (uint64_t)offset);
        flags[lane] = flag;
    }
    push_flag_ops(&builder->trace, publication, flags);
}

void builder_add_access(struct trace_builder *builder, struct warp_id issuer, uint32_t lanes,
                        struct access access) {
    struct warp_state *warp = state_of(builder, issuer);
    enum logical_thread by = logical_thread_of(builder->facts->table, access.usage);
    struct op op = {OP_ACCESS, issuer, (uint8_t)by, lanes, builder->trace.now};
    op.access.mbarrier = (uint16_t)warp->mbarrier;
    op.access.is_published = warp->is_publishing;
    if (builder->sets) {
        add_to_set(builder->sets, &builder->trace, builder->facts->table, &op, &access);
        return;
    }
    if (is_write(&access))
        ranges_add(&builder->written, without_rank(extent_of_access(&access)));
    /* Only the first repetition of a run is certain to be pending before the warp's next event. */
    if ((by == BY_COPIES || by == BY_MATRICES) && access.count > 1) {
        struct deferred_run rest = {op, access};
        rest.access.address += (uint64_t)(int64_t)access.stride;
        rest.access.count--;
        PUSH(warp->deferred) = rest;
        access.count = 1;
    }
    push_access(&builder->trace, op, access);
}

void builder_add_mbarrier_access(struct trace_builder *builder, struct warp_id issuer,
                                 struct access access) {
    struct op op = {OP_ACCESS, issuer, BY_THREAD, access.shape.lanes, builder->trace.now};
    op.access.is_to_mbarrier = true;
    if (builder->sets) {
        op.time = ++builder->trace.now; /* Whether or not another warp has run since its last. */
        add_to_set(builder->sets, &builder->trace, builder->facts->table, &op, &access);
        return;
    }
    if (is_write(&access))
        ranges_add(&builder->written, without_rank(extent_of_access(&access)));
    push_access(&builder->trace, op, access);
}

/* Of an arrival or wait. The table's sites lack the scopes of mbarriers, so this asks the kernel.
 */
static enum ordering ordering_at(const struct trace_builder *builder, uint32_t index) {
    const struct site *site =
        index == NO_SITE ? NULL : &builder->facts->launch->kernel->sites.items[index];
    if (!site || (site->operation != RT_OP_MBARRIER && site->operation != RT_OP_CLUSTER_ARRIVE))
        return ORDERING_FULL;
    if (site->flags & RT_SITE_RELAXED)
        return ORDERING_RELAXED;
    return site->scope == RT_SCOPE_BLOCK && blocks_per_unit(builder->facts) > 1 ? ORDERING_BLOCK
                                                                                : ORDERING_FULL;
}

static void use_cluster_barrier(struct trace_builder *builder, struct op op, enum op_kind kind,
                                enum ordering ordering) {
    uint32_t *odd_phase = &state_of(builder, op.issuer)->odd_phase;
    for (uint32_t odd = 0; odd < 2; odd++) {
        uint32_t lanes = op.lanes & (odd ? *odd_phase : ~*odd_phase);
        if (lanes)
            push_next_op(&builder->trace,
                         (struct op){(uint8_t)kind, op.issuer, .lanes = lanes,
                                     .object = FIRST_CLUSTER_OBJECT + odd,
                                     .ordering = (uint8_t)ordering,
                                     .is_remote = ordering && blocks_per_unit(builder->facts) > 1});
    }
    *odd_phase ^= kind == OP_ACQUIRE ? op.lanes : 0;
}

/* The arrivals at these cannot be counted, so such a barrier keeps all that was released to it. */
static void use_uncounted_barriers(struct linear_trace *trace, struct op op, enum op_kind kind,
                                   uint32_t barriers) {
    op.kind = (uint8_t)kind;
    FOR_EACH_BIT (id, barriers % (1U << BARRIER_IDS)) {
        op.object = barrier_object(op.issuer.rank, id);
        push_next_op(trace, op);
    }
}

static bool is_in_warpgroup(const struct trace_builder *builder, struct warp_id id) {
    return (id.warp | (WARPGROUP_WARPS - 1U)) < builder->facts->launch->layout->warps;
}

bool awaits_warpgroup(const struct trace_builder *builder, struct warp_id issuer,
                      const struct rt_event *event) {
    if (event->kind != RT_EVENT_AWAIT_MATRICES || !is_in_warpgroup(builder, issuer))
        return false;
    const struct warp_state *own = state_of(builder, issuer);
    const struct warp_state *first = own - issuer.warp % WARPGROUP_WARPS;
    bool awaits = false;
    for (const struct warp_state *other = first; other < first + WARPGROUP_WARPS; other++)
        awaits |= (uint64_t)other->matrix_groups + event->argument < own->matrix_groups;
    return awaits;
}

/* Four warps issue a wgmma together, and it completes for all of them at once. */
static void sync_warpgroup(struct trace_builder *builder, struct op op,
                           const struct rt_event *event) {
    struct warp_state *warp = state_of(builder, op.issuer);
    bool commits = event->kind == RT_EVENT_COMMIT_MATRICES;
    uint32_t newer = commits ? 0 : event->argument;
    warp->matrix_groups += commits;
    if (newer >= warp->matrix_groups || !is_in_warpgroup(builder, op.issuer))
        return;
    uint32_t warpgroup =
        ((uint32_t)op.issuer.rank * RT_BLOCK_WARPS + op.issuer.warp) / WARPGROUP_WARPS;
    op.object = FIRST_WARPGROUP_OBJECT + warpgroup * WARPGROUP_OBJECTS +
                (warp->matrix_groups - newer) % WARPGROUP_OBJECTS;
    op.kind = commits ? OP_RELEASE : OP_ACQUIRE;
    push_next_op(&builder->trace, op);
    op.kind = OP_RELEASE_ASYNC;
    op.by = BY_MATRICES;
    if (commits)
        push_next_op(&builder->trace, op);
}

/* Barriers and __syncwarp are not here: the replay matches them, and pushes their operations. */
static void push_ops_of_event(struct trace_builder *builder, struct op op,
                              const struct rt_event *event, uint32_t site) {
    struct warp_state *warp = state_of(builder, op.issuer);
    uint8_t scope = (uint8_t)rt_unpack(event->argument, RT_ORDER_SCOPE);
    switch (event->kind) {
    case RT_EVENT_FENCE:
        op.kind = OP_FENCE;
        op.fence.scope = scope;
        op.fence.releases = rt_unpack(event->argument, RT_FENCE_RELEASES);
        op.fence.acquires = rt_unpack(event->argument, RT_FENCE_ACQUIRES);
        op.fence.is_uncertain = rt_unpack(event->argument, RT_FENCE_UNCERTAIN);
        op.fence.restriction = (uint8_t)rt_unpack(event->argument, RT_FENCE_RESTRICTION);
        push_next_op(&builder->trace, op);
        break;
    case RT_EVENT_PROXY_FENCE:
        op.kind = OP_PROXY_FENCE;
        op.fence.spaces = (uint8_t)rt_unpack(event->argument, RT_PROXY_SPACES);
        op.fence.is_uncertain = rt_unpack(event->argument, RT_FENCE_UNCERTAIN);
        if (!is_closed_code(builder->facts))
            push_next_op(&builder->trace, op);
        break;
    case RT_EVENT_PUBLISH:
    case RT_EVENT_OBSERVE:
        op.kind = event->kind == RT_EVENT_PUBLISH ? OP_PUBLISH : OP_OBSERVE;
        op.flag.ticket = event->operands[0];
        op.flag.ordering_scope = scope;
        if (op.kind == OP_PUBLISH)
            warp->publication = op;
        else
            push_flag_ops(&builder->trace, op, warp->last_reads);
        break;
    case RT_EVENT_EXIT:
        if (builder->facts->summary->has_cluster_barriers)
            use_cluster_barrier(builder, op, OP_RELEASE, ORDERING_FULL);
        break;
    case RT_EVENT_CLUSTER_ARRIVE:
        use_cluster_barrier(builder, op, OP_RELEASE, ordering_at(builder, site));
        break;
    case RT_EVENT_CLUSTER_WAIT:
        use_cluster_barrier(builder, op, OP_ACQUIRE, ORDERING_FULL);
        break;
    case RT_EVENT_SIGNAL:
        use_uncounted_barriers(&builder->trace, op, OP_RELEASE, event->argument);
        break;
    case RT_EVENT_RESUME:
        use_uncounted_barriers(&builder->trace, op, OP_ACQUIRE,
                               1U << event->argument % BARRIER_IDS);
        break;
    case RT_EVENT_MBARRIER:
        take_mbarrier_event(builder, op.issuer, event, ordering_at(builder, site), &warp->mbarrier);
        break;
    case RT_EVENT_COMMIT_MATRICES:
    case RT_EVENT_AWAIT_MATRICES:
        sync_warpgroup(builder, op, event);
        break;
    default:
        break;
    }
}

void builder_take_event(struct trace_builder *builder, struct warp_id issuer,
                        const struct rt_event *event, uint32_t site) {
    struct linear_trace *trace = &builder->trace;
    struct warp_state *warp = state_of(builder, issuer);
    FOR_EACH (rest, warp->deferred) {
        rest->op.time = trace->now;
        push_access(trace, rest->op, rest->access);
    }
    warp->deferred.count = 0;
    builder->is_inconsistent |= warp->publication.lanes != 0;
    if (rt_has_ticket(event->kind)) {
        builder->is_inconsistent |= event->operands[0] < builder->last_ticket;
        builder->last_ticket = event->operands[0];
    }
    async_groups_take(&warp->groups, event, ++trace->now);
    FOR_EACH (group, warp->groups.completed)
        push_next_op(trace, (struct op){OP_COMPLETE_GROUP, issuer, (uint8_t)group->by, group->lanes,
                                        .before = group->before});
    push_ops_of_event(builder, (struct op){.issuer = issuer, .lanes = event->shape.lanes}, event,
                      site);
}
