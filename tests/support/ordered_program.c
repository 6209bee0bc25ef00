/* The blocks run side by side, in episodes. Most of these hand something over from some threads to
 * others, and now and then lack a part. */
#include "tests/support/generator.h"
#include "tests/support/unit.h"

enum site_name {
    WORK_SITES = 6,
    FLAG_STORE = WORK_SITES,
    FLAG_LOAD,
    FLAG_ATOMIC,
    TRANSFER,
    MATRIX,
    MBARRIER_INIT = PROGRAM_ACCESS_SITES + PROGRAM_BARRIER_SITES,
    MBARRIER_USE,
    MBARRIER_ARRIVAL,
    MBARRIER_WAIT,
    CLUSTER_ARRIVAL,
};

enum {
    FLAGS_AT = 128, /* The work now and then reaches them. */
    MBARRIER_AT = 1024,
    FIRST_SIGNALLED_BARRIER = 14, /* The arrivals at the last two are not counted. */
    SHARED_READ = RT_ACCESS_READ | RT_ACCESS_SHARED,
    SHARED_WRITE = RT_ACCESS_WRITE | RT_ACCESS_SHARED,
};

struct party {
    struct generator *block;
    uint32_t warp, lanes;
};

static struct generator blocks[PROGRAM_BLOCKS];
static uint32_t barriers_used[PROGRAM_BLOCKS];
static uint64_t last_ticket;
static uint32_t last_round;
static bool has_async_proxy;
static bool has_sync_sites; /* As in old traces, they may be missing. */

static uint32_t cluster_blocks(void) {
    return blocks->program->cluster ? blocks->program->cluster : 1;
}

static struct generator *any_peer(const struct generator *block) {
    return &blocks[block->block - block->block % cluster_blocks() + random_below(cluster_blocks())];
}

/* Its lanes are 0 if that warp has exited. */
static struct party party_in(struct generator *block) {
    uint32_t warp = random_below(block->warps);
    uint32_t live = block->live[warp];
    return (struct party){block, warp, one_in(2) ? live & -live : live ? random_subset(live) : 0};
}

static struct party any_party(void) {
    return party_in(&blocks[random_below(blocks->program->blocks)]);
}

static uint64_t shared_base(const struct party *party, const struct generator *owner) {
    return owner == party->block && (cluster_blocks() == 1 || one_in(2))
               ? 0
               : rt_pack(1 + owner->block % cluster_blocks(), RT_SHARED_PEER);
}

static struct step *add_event(struct party party, enum rt_event_kind kind, uint64_t argument) {
    static struct step nothing;
    struct step *step = party.lanes ? add_step(party.block, STEP_EVENT, party.warp) : &nothing;
    step->event = (struct warp_event){kind, PROGRAM_ACCESS_SITES, party.lanes, (uint32_t)argument,
                                      .operands = {++last_ticket}};
    return step;
}

static struct step *add_access(struct party party, uint32_t site, uint64_t start, uint64_t stride) {
    const struct program_site *about = &blocks->program->sites[site];
    struct step *step = add_step(party.block, STEP_ACCESS, party.warp);
    step->access = (struct warp_access){site, party.lanes, about->byte_mask, about->flags};
    for (uint64_t lane = 0; lane < RT_WARP_LANES; lane++)
        step->access.addresses[lane] = start + lane * stride;
    return step;
}

static uint64_t base_of(struct party party, uint32_t site, const struct generator *owner) {
    return blocks->program->sites[site].flags & RT_ACCESS_SHARED ? shared_base(&party, owner)
                                                                 : PROGRAM_GLOBAL_BASE;
}

static void add_work(struct generator *block, uint32_t warp, uint32_t lanes) {
    struct party party = {block, warp, lanes};
    uint32_t site = random_below(WORK_SITES);
    uint64_t start = base_of(party, site, any_peer(block)) + (one_in(8) ? FLAGS_AT : 0);
    uint64_t stride = lanes & (lanes - 1) && !one_in(8) ? 4 : 0;
    /* An empty wait keeps accesses from folding, which would blur their order. */
    bool is_non_coherent = blocks->program->sites[site].site_flags & RT_SITE_NON_COHERENT;
    for (uint64_t i = 0, count = one_in(6) ? 3 : 1; lanes && i < count; i++) {
        if (is_non_coherent)
            add_event(party, RT_EVENT_AWAIT_COPIES, PROGRAM_MAX_GROUPS);
        add_access(party, site, start + i * 256, stride);
        if (is_non_coherent || blocks->program->sites[site].operation == RT_OP_ASYNC_COPY)
            add_event(party, RT_EVENT_AWAIT_COPIES, PROGRAM_MAX_GROUPS);
    }
}

static void maybe_fence_proxies(struct party party) {
    if (has_async_proxy && one_in(2))
        add_event(party, RT_EVENT_PROXY_FENCE, 1 + random_below(RT_SPACE_SHARED | RT_SPACE_GLOBAL));
}

static void maybe_end_bulk_groups(struct party party) {
    for (uint32_t count = has_async_proxy ? random_below(3) : 0; count > 0; count--) {
        if (!one_in(4))
            add_event(party, RT_EVENT_COMMIT_BULK, 0);
        add_event(party, RT_EVENT_AWAIT_BULK,
                  rt_pack(random_below(3) / 2, RT_BULK_GROUPS_LEFT) |
                      rt_pack(one_in(3), RT_BULK_READS_ONLY));
    }
}

static void work(struct party party) {
    maybe_fence_proxies(party);
    if (one_in(2))
        add_work(party.block, party.warp, party.lanes);
    maybe_end_bulk_groups(party);
    maybe_fence_proxies(party);
}

static enum rt_scope any_scope(void) {
    return one_in(3) ? (enum rt_scope)(RT_SCOPE_BLOCK + random_below(4)) : RT_SCOPE_DEVICE;
}

/* PTX has no fence that acquires only the inits of mbarriers. */
static void maybe_fence(struct party party) {
    if (one_in(4))
        return;
    uint32_t restriction = has_sync_sites && one_in(4) ? 1 + random_below(2) : RT_FENCE_FOR_ALL;
    bool releases = !one_in(8);
    bool acquires = !one_in(8) && restriction != RT_FENCE_FOR_MBARRIER_INIT;
    add_event(party, RT_EVENT_FENCE,
              any_scope() | rt_pack(releases, RT_FENCE_RELEASES) |
                  rt_pack(acquires, RT_FENCE_ACQUIRES) |
                  rt_pack(restriction, RT_FENCE_RESTRICTION));
}

/* It matters only to arrivals and waits that do not order in full. */
static void maybe_fence_beside_sync(struct party party) {
    if (has_sync_sites && one_in(2))
        maybe_fence(party);
}

static void use_flag(struct party party, uint32_t site, const struct generator *owner) {
    if (!party.lanes)
        return;
    uint64_t start = base_of(party, site, owner) + FLAGS_AT + (one_in(6) ? 4 : 0);
    struct party leader = {party.block, party.warp, party.lanes & -party.lanes};
    if (site != FLAG_LOAD)
        add_event(party, RT_EVENT_PUBLISH, one_in(4) ? any_scope() : 0);
    add_access(site == FLAG_ATOMIC && one_in(2) ? leader : party, site, start, one_in(4) ? 4 : 0);
    if (site != FLAG_STORE)
        add_event(party, RT_EVENT_OBSERVE, one_in(4) ? any_scope() : 0);
}

static void pass_flag(void) {
    struct party party = any_party();
    const struct generator *home = party.block;
    bool is_shared = blocks->program->sites[FLAG_LOAD].flags & RT_ACCESS_SHARED;
    for (uint32_t hops = 1 + random_below(3); hops > 0; hops--) {
        work(party);
        maybe_fence(party);
        if (one_in(6))
            work(party);
        use_flag(party, one_in(2) ? FLAG_STORE : FLAG_ATOMIC, home);
        party = is_shared ? party_in(any_peer(home)) : any_party();
        use_flag(party, one_in(2) ? FLAG_LOAD : FLAG_ATOMIC, home);
        maybe_fence(party);
    }
    work(party);
}

static void set_rounds(struct step *step, uint32_t first, uint32_t last) {
    step->first_round = first;
    step->last_round = last;
}

static struct party whole_warp(struct generator *block, uint32_t warp) {
    return (struct party){block, warp, block->live[warp]};
}

static uint32_t running_warps(const struct generator *block) {
    uint32_t running = 0;
    for (uint32_t warp = 0; warp < block->warps; warp++)
        running |= (uint32_t)(block->live[warp] != 0) << warp;
    return running;
}

static void pass_named_barrier(struct generator *block) {
    uint32_t warps = running_warps(block) ? random_subset(running_warps(block)) : 0;
    uint32_t waiters = warps ? random_subset(warps) : 0;
    if (!waiters || barriers_used[block->block] + 1 == FIRST_SIGNALLED_BARRIER)
        return;
    uint64_t argument =
        rt_pack(++barriers_used[block->block], RT_BARRIER_ID) |
        rt_pack((uint64_t)__builtin_popcount(warps) * RT_WARP_LANES, RT_BARRIER_THREADS);
    uint32_t round = ++last_round;
    FOR_EACH_BIT (warp, warps) {
        bool waits = waiters >> warp & 1;
        work(whole_warp(block, warp));
        set_rounds(add_event(whole_warp(block, warp), waits ? RT_EVENT_BARRIER : RT_EVENT_ARRIVE,
                             argument),
                   round, round);
        if (!waits)
            work(whole_warp(block, warp));
    }
    struct step *join = add_step(block, STEP_JOIN, 0);
    set_rounds(join, round, round);
    FOR_EACH_BIT (warp, waiters)
        join->joined[warp] = block->all[warp];
}

static void meet(struct generator *block, uint32_t warps, uint32_t id, bool is_shared) {
    FOR_EACH_BIT (warp, warps) {
        add_work(block, warp, block->live[warp]);
        add_event(whole_warp(block, warp), RT_EVENT_BARRIER,
                  rt_pack(id, RT_BARRIER_ID) |
                      rt_pack(UINT64_C(2) * RT_WARP_LANES, RT_BARRIER_THREADS));
    }
    struct step *join = add_step(block, STEP_JOIN, 0);
    join->barrier = is_shared ? id : 0;
    FOR_EACH_BIT (warp, warps)
        join->joined[warp] = block->all[warp];
}

/* The second warp meets the first and then the third, which may have had to wait for its turn. */
static void share_named_barrier(struct generator *block) {
    if (running_warps(block) != 07 || barriers_used[block->block] + 2 >= FIRST_SIGNALLED_BARRIER)
        return;
    uint32_t id = ++barriers_used[block->block];
    add_barrier(block, 0);
    meet(block, 03, id, true);
    if (one_in(2))
        meet(block, 05, ++barriers_used[block->block], false);
    meet(block, 06, id, true);
    FOR_EACH_BIT (warp, 07U)
        add_work(block, warp, block->live[warp]);
}

static struct step *at_site(struct step *step, enum site_name site) {
    step->event.site = has_sync_sites ? site : step->event.site;
    return step;
}

static void pass_signals(struct generator *block) {
    for (uint32_t signals = 1 + random_below(2); signals > 0; signals--) {
        struct party party = party_in(block);
        work(party);
        add_event(party, RT_EVENT_SIGNAL, (1 + random_below(3)) << FIRST_SIGNALLED_BARRIER);
        work(party);
    }
    struct party party = party_in(block);
    add_event(party, RT_EVENT_RESUME, FIRST_SIGNALLED_BARRIER + random_below(2));
    work(party);
}

static void pass_cluster_barrier(const struct generator *member, uint32_t round) {
    struct generator *first = &blocks[member->block - member->block % cluster_blocks()];
    for (enum rt_event_kind kind = RT_EVENT_CLUSTER_ARRIVE; kind <= RT_EVENT_CLUSTER_WAIT; kind++) {
        for (struct generator *block = first; block < first + cluster_blocks(); block++) {
            FOR_EACH_BIT (warp, running_warps(block)) {
                struct party some = {block, warp, random_subset(block->live[warp])};
                maybe_fence_beside_sync(some);
                set_rounds(at_site(add_event(some, kind, 0), CLUSTER_ARRIVAL), round, round);
                if (one_in(4))
                    work(some);
                some.lanes ^= block->live[warp];
                set_rounds(add_event(some, kind, 0), round, round);
            }
        }
    }
}

struct mbarrier {
    struct generator *owner;
    uint32_t count, first_round;
    bool is_untold; /* Neither its count nor its bytes. */
};

static struct party live_party_near(const struct mbarrier *mbarrier) {
    for (;;) {
        struct party party = party_in(any_peer(mbarrier->owner));
        if (party.lanes)
            return party;
    }
}

static struct step *use_mbarrier(struct party party, const struct mbarrier *mbarrier,
                                 enum rt_mbarrier_action action, uint64_t value) {
    uint64_t address =
        shared_base(&party, mbarrier->owner) + MBARRIER_AT + 8 * (uint64_t)mbarrier->first_round;
    enum site_name site = action == RT_MBARRIER_INIT     ? MBARRIER_INIT
                          : action == RT_MBARRIER_ARRIVE ? MBARRIER_ARRIVAL
                          : action == RT_MBARRIER_WAIT   ? MBARRIER_WAIT
                                                         : MBARRIER_USE;
    if (has_sync_sites)
        add_access(party, site, address, 0)->is_implied = true;
    struct step *step = at_site(
        add_event(party, RT_EVENT_MBARRIER, action | rt_pack(value, RT_MBARRIER_VALUE)), site);
    step->event.operands[1] = address;
    if (mbarrier->is_untold && action != RT_MBARRIER_WAIT && one_in(2))
        step->event.operands[1] |=
            rt_pack(1 + (last_round - mbarrier->first_round) % 2, RT_MBARRIER_OPEN_PHASE);
    set_rounds(step, mbarrier->first_round, last_round);
    return step;
}

static struct party one_lane_near(const struct mbarrier *mbarrier) {
    struct party party = live_party_near(mbarrier);
    party.lanes &= -party.lanes;
    return party;
}

static void add_transfer(const struct mbarrier *mbarrier, bool ends_a_phase_late) {
    struct party party = one_lane_near(mbarrier);
    use_mbarrier(party, mbarrier, RT_MBARRIER_TRANSFER, mbarrier->is_untold ? 0 : 32);
    uint64_t start = shared_base(&party, mbarrier->owner) + 32 * (uint64_t)random_below(3);
    for (uint64_t i = 0; i < 2; i++)
        set_rounds(add_access(party, TRANSFER, start + 16 * i, 0), last_round,
                   last_round + ends_a_phase_late);
}

/* Its bytes may be announced without a number, and may come early, late, or unseen. If too few are
 * announced, only the next phase completes them. */
static void add_phase(const struct mbarrier *mbarrier, bool expects_too_few) {
    uint32_t round = ++last_round;
    uint32_t parity = (round - mbarrier->first_round) % 2;
    enum {
        NO_BYTES,
        EARLY,
        LATE,
        UNSEEN
    } bytes = expects_too_few ? EARLY + random_below(2) : random_below(4);
    if (bytes == EARLY)
        add_transfer(mbarrier, expects_too_few);
    if (bytes != NO_BYTES && !mbarrier->is_untold)
        use_mbarrier(one_lane_near(mbarrier), mbarrier, RT_MBARRIER_EXPECT,
                     expects_too_few ? 16
                     : one_in(3)     ? 0
                                     : 32);
    for (uint32_t pending = mbarrier->count; pending > 0;) {
        struct party party = live_party_near(mbarrier);
        while ((uint32_t)__builtin_popcount(party.lanes) > pending)
            party.lanes &= party.lanes - 1;
        uint32_t lanes = (uint32_t)__builtin_popcount(party.lanes);
        uint32_t each = one_in(2) ? pending / lanes : 1;
        work(party);
        maybe_fence_beside_sync(party);
        if (one_in(4))
            use_mbarrier(party, mbarrier, RT_MBARRIER_TRACK_COPIES, 0);
        use_mbarrier(party, mbarrier, one_in(6) ? RT_MBARRIER_TRACK_COPIES : RT_MBARRIER_ARRIVE,
                     each);
        pending -= lanes * each;
    }
    if (bytes == LATE)
        add_transfer(mbarrier, expects_too_few);
    if (one_in(4))
        use_mbarrier(live_party_near(mbarrier), mbarrier, RT_MBARRIER_WAIT, !parity)->last_round--;
    for (uint32_t waits = 1 + random_below(2); waits > 0; waits--) {
        struct party party = live_party_near(mbarrier);
        use_mbarrier(party, mbarrier, RT_MBARRIER_WAIT,
                     mbarrier->is_untold || one_in(2) ? parity : RT_UNKNOWN_PARITY);
        maybe_fence_beside_sync(party);
        work(party);
    }
}

static void pass_mbarrier(struct generator *owner) {
    bool publishes = has_sync_sites && !one_in(4);
    last_round += publishes;
    struct mbarrier mbarrier = {owner, 1 + random_below(one_in(2) ? 2 : 40), last_round + 1,
                                one_in(2)};
    if (!running_warps(owner))
        return;
    use_mbarrier(one_lane_near(&mbarrier), &mbarrier, RT_MBARRIER_INIT,
                 mbarrier.is_untold ? 0 : mbarrier.count);
    if (publishes)
        pass_cluster_barrier(owner, mbarrier.first_round - 1);
    if (mbarrier.is_untold)
        use_mbarrier(one_lane_near(&mbarrier), &mbarrier, RT_MBARRIER_WAIT, 1);
    for (uint32_t phases = 1 + random_below(3); phases > 0; phases--)
        add_phase(&mbarrier, phases == 2 && !mbarrier.is_untold && one_in(3));
}

static void multiply(struct party party) {
    party.lanes = party.block->live[party.warp];
    for (uint32_t count = 1 + random_below(2); party.lanes && count > 0; count--) {
        add_access(party, MATRIX, 64 * (uint64_t)random_below(2), 4);
        add_event(party, RT_EVENT_COMMIT_MATRICES, 0);
    }
    if (!one_in(4))
        add_event(party, RT_EVENT_AWAIT_MATRICES, random_below(3) / 2);
}

static void add_episode(bool has_only_flags) {
    struct party party = any_party();
    uint32_t choice = random_below(has_only_flags ? 10 : 17);
    if (!party.lanes)
        return;
    if (choice < 4)
        pass_flag();
    else if (choice < 5)
        add_copy_events(party.block, party.warp);
    else if (choice < 7)
        add_syncwarp(party.block, party.warp);
    else if (choice < 8)
        share_named_barrier(party.block);
    else if (choice < 9)
        add_barrier(party.block, 0);
    else if (choice < 10)
        add_exit(party.block, party.warp, party.lanes);
    else if (choice < 11)
        pass_named_barrier(party.block);
    else if (choice < 13)
        pass_cluster_barrier(party.block, ++last_round);
    else if (choice < 15)
        pass_mbarrier(party.block);
    else if (choice < 16)
        pass_signals(party.block);
    else
        multiply(party);
}

static void choose_sites(struct program_site *sites) {
    static const uint16_t masks[] = {0xf, 0xf, 0xf, 0x3, 0xff};
    uint8_t space = one_in(2) ? RT_ACCESS_SHARED : 0;
    for (uint32_t i = 0; i < WORK_SITES; i++) {
        bool writes = one_in(2);
        sites[i] = (struct program_site){
            one_in(8) ? RT_OP_ASYNC_COPY
            : writes  ? RT_OP_STORE
                      : RT_OP_LOAD,
            RT_SCOPE_WEAK, 1 + i, masks[random_below(sizeof masks / sizeof *masks)],
            (writes ? RT_ACCESS_WRITE : RT_ACCESS_READ) | (one_in(6) ? RT_ACCESS_SHARED : space)};
    }
    space = one_in(3) ? RT_ACCESS_SHARED : 0;
    sites[FLAG_STORE] =
        (struct program_site){RT_OP_STORE, any_scope(), 7, 0xf, RT_ACCESS_WRITE | space};
    sites[FLAG_LOAD] = (struct program_site){RT_OP_LOAD,
                                             any_scope(),
                                             8,
                                             0xf,
                                             RT_ACCESS_READ | space,
                                             space && one_in(2) ? RT_SITE_POLLED : 0};
    sites[FLAG_ATOMIC] = (struct program_site){RT_OP_ATOMIC, any_scope(), 7, 0xf,
                                               RT_ACCESS_READ | RT_ACCESS_WRITE | space};
    sites[TRANSFER] = (struct program_site){RT_OP_ASYNC_COPY, RT_SCOPE_WEAK, 9,
                                            0xffff,           SHARED_WRITE,  RT_SITE_TRANSFER};
    sites[MATRIX] = (struct program_site){
        RT_OP_LOAD, RT_SCOPE_WEAK, 10, 0xf, SHARED_READ, RT_SITE_MATRIX | RT_SITE_WARP_WIDE};
    for (uint32_t i = PROGRAM_ACCESS_SITES; i < PROGRAM_SITES; i++)
        sites[i] = (struct program_site){RT_OP_BARRIER, .line = 1};
}

static void choose_sync_sites(struct program_site *sites) {
    for (uint32_t i = MBARRIER_INIT; i < CLUSTER_ARRIVAL; i++)
        sites[i] = (struct program_site){RT_OP_MBARRIER, RT_SCOPE_WEAK, 11, 0xff,
                                         i == MBARRIER_INIT ? SHARED_WRITE : SHARED_READ};
    sites[CLUSTER_ARRIVAL] = (struct program_site){RT_OP_CLUSTER_ARRIVE, .line = 11};
    for (uint32_t i = MBARRIER_ARRIVAL; i <= CLUSTER_ARRIVAL; i++) {
        if (i != CLUSTER_ARRIVAL)
            sites[i].scope = one_in(2) ? RT_SCOPE_BLOCK : RT_SCOPE_CLUSTER;
        sites[i].site_flags = one_in(3) ? RT_SITE_RELAXED : 0;
    }
}

/* Volatile data, non-coherent loads, and st.async. */
static void vary_sites(struct program_site *sites) {
    bool is_volatile = one_in(2);
    for (struct program_site *site = sites; site < sites + WORK_SITES; site++) {
        if (is_volatile && site->operation != RT_OP_ASYNC_COPY) {
            site->scope = RT_SCOPE_SYSTEM;
            site->site_flags = RT_SITE_VOLATILE | RT_SITE_DATA;
        } else if (site->operation == RT_OP_LOAD && site->flags == RT_ACCESS_READ) {
            site->site_flags = RT_SITE_NON_COHERENT;
        } else if (site->operation == RT_OP_STORE) {
            site->value = random_value();
        }
    }
    for (struct program_site *site = sites + FLAG_STORE; site <= sites + FLAG_ATOMIC; site++)
        site->site_flags |= site->site_flags ? 0 : random_use(site->operation, site->scope);
    sites[TRANSFER].operation = one_in(2) ? RT_OP_STORE : RT_OP_ASYNC_COPY;
}

static void choose_async_proxy_sites(struct program_site *sites) {
    for (uint32_t i = 0; i < WORK_SITES / 3; i++) {
        sites[i].operation = RT_OP_ASYNC_COPY;
        sites[i].site_flags = RT_SITE_BULK_GROUP | RT_SITE_ASYNC_PROXY;
    }
    sites[TRANSFER].site_flags |= one_in(4) ? 0 : RT_SITE_ASYNC_PROXY;
    sites[MATRIX].site_flags |= RT_SITE_ASYNC_PROXY;
}

void generate_ordered_program(struct program *program) {
    static const uint32_t sizes[] = {1, 2, 32, 33, 64, 96};
    program->blocks = 1 + random_below(PROGRAM_BLOCKS);
    program->cluster = one_in(2) ? 0 : program->blocks == 4 && one_in(2) ? 2 : program->blocks;
    program->threads = sizes[random_below(sizeof sizes / sizeof *sizes)];
    program->shared_bytes = PROGRAM_BYTES;
    program->steps.count = last_round = 0;
    choose_sites(program->sites);
    has_async_proxy = one_in(3);
    if (has_async_proxy)
        choose_async_proxy_sites(program->sites);
    else if (one_in(2))
        vary_sites(program->sites);
    has_sync_sites = one_in(2);
    if (has_sync_sites)
        choose_sync_sites(program->sites);
    for (uint32_t block = 0; block < program->blocks; block++) {
        blocks[block] = (struct generator){program, block, (program->threads + 31) / 32, add_work};
        barriers_used[block] = 0;
        begin_block(&blocks[block]);
    }
    bool has_only_flags = one_in(2);
    for (uint32_t episodes = 1 + random_below(8); episodes > 0; episodes--)
        add_episode(has_only_flags);
    if (program->cluster && one_in(2))
        for (uint32_t block = 0; block < program->blocks; block += program->cluster)
            pass_cluster_barrier(&blocks[block], ++last_round);
    for (struct generator *block = blocks; block < blocks + program->blocks; block++)
        FOR_EACH_BIT (warp, running_warps(block))
            add_exit(block, warp, block->live[warp]);
}
