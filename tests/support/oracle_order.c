#include "tests/support/oracle_order.h"

enum {
    THREADS = PROGRAM_WARPS * RT_WARP_LANES,
    BARRIERS = 16,
    SCOPES = RT_SCOPE_DEVICE + 1,
};

/* For each plane and each step, the lanes whose accesses it holds. A plane is NULL while it is
 * empty. */
typedef struct planes {
    uint32_t *of[PLANES];
} access_set;

struct group_member {
    size_t step;
    uint32_t commits;
};

/* All of it passes through barriers. */
struct history {
    access_set before, at_fence[SCOPES], awaiting_fence[SCOPES];
    access_set from_afar; /* Only in a round: what other blocks than its own have released. */
};

struct thread {
    struct history history;
    VECTOR(struct group_member) started; /* Its cp.async, bulk copies and wgmma. */
    const struct step *last_read;
    uint64_t last_flag;
    bool has_exited;
};

struct release {
    uint64_t flag;
    uint32_t block;
    enum rt_scope scope; /* It is for the threads that this scope holds. */
    access_set accesses;
    bool needs_no_acquire;
};

struct order {
    const struct program *program;
    enum leniency leniency;
    bool *is_ambiguous; /* For each step: a join that other warps could have made. */
    bool knows_ambiguous;
    struct thread threads[PROGRAM_BLOCKS][THREADS];
    VECTOR(struct history) rounds;
    struct history signalled[PROGRAM_BLOCKS][BARRIERS];
    VECTOR(struct release) releases;
    const struct step *publication;
};

static struct order *empty_order(const struct program *program, enum leniency leniency) {
    struct order *order = zeroed(1, sizeof *order);
    order->program = program;
    order->leniency = leniency;
    return order;
}

struct order *order_create(const struct program *program, enum leniency leniency) {
    struct order *trial = empty_order(program, leniency);
    struct order *order = empty_order(program, leniency);
    order->is_ambiguous = trial->is_ambiguous = zeroed(program->steps.count, sizeof(bool));
    order->knows_ambiguous = true;
    size_t end = program->steps.count;
    while (end > 0 && !program->steps.items[end - 1].barrier)
        end--;
    for (size_t i = 0; i < end; i++)
        order_take(trial, &program->steps.items[i]);
    trial->is_ambiguous = NULL;
    order_free(trial);
    return order;
}

static void free_set(access_set set) {
    for (size_t plane = 0; plane < PLANES; plane++)
        free(set.of[plane]);
}

static void free_history(const struct history *history) {
    free_set(history->before);
    free_set(history->from_afar);
    for (size_t scope = 0; scope < SCOPES; scope++) {
        free_set(history->at_fence[scope]);
        free_set(history->awaiting_fence[scope]);
    }
}

void order_free(struct order *order) {
    for (size_t i = 0; i < (size_t)PROGRAM_BLOCKS * THREADS; i++) {
        struct thread *thread = &order->threads[i / THREADS][i % THREADS];
        free_history(&thread->history);
        RELEASE(thread->started);
    }
    for (size_t i = 0; i < (size_t)PROGRAM_BLOCKS * BARRIERS; i++)
        free_history(&order->signalled[i / BARRIERS][i % BARRIERS]);
    FOR_EACH (round, order->rounds)
        free_history(round);
    FOR_EACH (release, order->releases)
        free_set(release->accesses);
    RELEASE(order->rounds);
    RELEASE(order->releases);
    free(order->is_ambiguous);
    free(order);
}

static size_t index_of(const struct order *order, const struct step *step) {
    return (size_t)(step - order->program->steps.items);
}

static void add_in(const struct order *order, uint32_t **plane, size_t step, uint32_t lanes) {
    *plane = *plane ? *plane : zeroed(order->program->steps.count, sizeof **plane);
    (*plane)[step] |= lanes;
}

static void add(const struct order *order, access_set *set, size_t step, uint32_t lanes) {
    add_in(order, &set->of[PLANE_ORDERED], step, lanes);
}

/* What is ordered in `more` comes only into that plane. */
static void unite_as(const struct order *order, access_set *set, access_set more,
                     enum plane plane) {
    for (enum plane from = PLANE_ORDERED; from < PLANES; from++)
        for (size_t step = 0; more.of[from] && step < order->program->steps.count; step++)
            if (more.of[from][step])
                add_in(order, &set->of[from ? from : plane], step, more.of[from][step]);
}

static void unite(const struct order *order, access_set *set, access_set more) {
    unite_as(order, set, more, PLANE_ORDERED);
}

static void merge_history(const struct order *order, struct history *history,
                          const struct history *more) {
    unite(order, &history->before, more->before);
    for (size_t scope = 0; scope < SCOPES; scope++) {
        unite(order, &history->at_fence[scope], more->at_fence[scope]);
        unite(order, &history->awaiting_fence[scope], more->awaiting_fence[scope]);
    }
}

static struct thread *thread_of(struct order *order, const struct step *step, unsigned lane) {
    return &order->threads[step->block][step->warp * RT_WARP_LANES + lane];
}

static const struct program_site *site_of(const struct order *order, const struct step *step) {
    return &order->program->sites[step->access.site];
}

static struct history *round_of(struct order *order, uint32_t round) {
    while (order->rounds.count <= round)
        PUSH(order->rounds) = (struct history){0};
    return &order->rounds.items[round];
}

bool are_in_one_cluster(const struct program *program, uint32_t a, uint32_t b) {
    return program->cluster ? a / program->cluster == b / program->cluster : a == b;
}

uint32_t owner_of(const struct program *program, const struct step *step, uint64_t address) {
    uint32_t peer = (uint32_t)rt_unpack(address, RT_SHARED_PEER);
    return peer ? step->block - step->block % program->cluster + peer - 1 : step->block;
}

static bool holds(const struct order *order, access_set set, const struct step *step, unsigned lane,
                  unsigned planes) {
    FOR_EACH_BIT (plane, planes)
        if (set.of[plane] && (set.of[plane][index_of(order, step)] >> lane & 1))
            return true;
    return false;
}

static bool is_before_lane(const struct order *order, const struct step *step, unsigned lane,
                           const struct step *later, unsigned later_lane, unsigned planes) {
    bool is_warp_wide = site_of(order, later)->site_flags & RT_SITE_WARP_WIDE;
    FOR_EACH_BIT (any, is_warp_wide ? UINT32_MAX : 1U << later_lane)
        if (holds(order,
                  order->threads[later->block][later->warp * RT_WARP_LANES + any].history.before,
                  step, lane, planes))
            return true;
    return false;
}

static unsigned planes_for(const struct program_site *site) {
    unsigned planes = 1U << PLANE_ORDERED;
    if (site->operation == RT_OP_MBARRIER && (site->flags & RT_ACCESS_WRITE))
        planes |= 1U << PLANE_INITS;
    if (site->flags & RT_ACCESS_SHARED)
        planes |= 1U << PLANE_SHARED;
    if (!(site->flags & RT_ACCESS_WRITE) || (site->site_flags & RT_SITE_TRANSFER))
        planes |= 1U << PLANE_NARROW;
    return planes;
}

bool order_precedes(const struct order *order, const struct step *step, unsigned lane,
                    const struct step *later, unsigned later_lane, unsigned planes) {
    return is_before_lane(order, step, lane, later, later_lane,
                          planes | planes_for(site_of(order, step)));
}

bool order_is_fenced(const struct order *order, const struct step *step, unsigned lane,
                     const struct step *later, unsigned later_lane) {
    return is_before_lane(order, step, lane, later, later_lane, 1U << PLANE_FENCED);
}

bool order_precedes_exit(const struct order *order, const struct step *step, unsigned lane,
                         uint32_t block) {
    unsigned planes = planes_for(site_of(order, step)) | 1U << PLANE_NARROW | 1U << PLANE_ISSUED;
    for (size_t thread = 0; thread < THREADS; thread++)
        if (holds(order, order->threads[block][thread].history.before, step, lane, planes))
            return true;
    return false;
}

/* A lane that only voted has the flag of the first that made the access. */
static uint64_t flag_of(const struct order *order, const struct step *step, unsigned lane) {
    uint32_t lanes = step->access.lanes;
    uint64_t address =
        step->access.addresses[lanes >> lane & 1 ? lane : (unsigned)__builtin_ctz(lanes)];
    if (!(step->access.flags & RT_ACCESS_SHARED))
        return address;
    return rt_unpack(address, RT_SHARED_OFFSET) +
           (uint64_t)owner_of(order->program, step, address) * PROGRAM_BYTES;
}

static enum rt_scope scope_of(const struct order *order, const struct step *step) {
    const struct program_site *site = site_of(order, step);
    enum rt_scope widest = site->flags & RT_ACCESS_SHARED ? RT_SCOPE_CLUSTER : RT_SCOPE_DEVICE;
    return site->scope < widest && !(site->site_flags & RT_SITE_POLLED) ? site->scope : widest;
}

static void publish(struct order *order, const struct step *step, unsigned lane) {
    const struct thread *thread = thread_of(order, step, lane);
    struct release release = {flag_of(order, step, lane), step->block};
    for (release.scope = RT_SCOPE_BLOCK; release.scope <= scope_of(order, step); release.scope++) {
        release.accesses = (access_set){0};
        unite(order, &release.accesses,
              order->publication->event.argument >= release.scope
                  ? thread->history.before
                  : thread->history.at_fence[release.scope]);
        PUSH(order->releases) = release;
    }
    release = (struct release){release.flag, step->block, scope_of(order, step),
                               .needs_no_acquire = true};
    add(order, &release.accesses, index_of(order, step), step->access.lanes & 1U << lane);
    PUSH(order->releases) = release;
}

static void observe(struct order *order, const struct step *step, struct thread *thread) {
    const struct program_site *read = site_of(order, thread->last_read);
    bool is_counter =
        read->operation == RT_OP_ATOMIC && (read->site_flags & (RT_SITE_DATA | RT_SITE_TESTED));
    bool acquires = order->leniency >= (is_counter ? COUNTERS_ACQUIRE : ALL_ACQUIRE);
    FOR_EACH (release, order->releases) {
        bool is_for_it = release->scope == RT_SCOPE_DEVICE || release->block == step->block ||
                         (release->scope == RT_SCOPE_CLUSTER &&
                          are_in_one_cluster(order->program, release->block, step->block));
        if (release->flag != thread->last_flag || !is_for_it)
            continue;
        if (release->needs_no_acquire)
            unite(order, &thread->history.before, release->accesses);
        else if (release->scope <= scope_of(order, thread->last_read))
            unite(order,
                  acquires || step->event.argument >= release->scope
                      ? &thread->history.before
                      : &thread->history.awaiting_fence[release->scope],
                  release->accesses);
    }
}

static void fence(const struct order *order, uint32_t argument, struct thread *thread) {
    uint64_t widest = rt_unpack(argument, RT_ORDER_SCOPE);
    static const enum plane planes[] = {
        [RT_FENCE_FOR_MBARRIER_INIT] = PLANE_INITS, [RT_FENCE_FOR_SHARED] = PLANE_SHARED};
    enum plane plane = planes[rt_unpack(argument, RT_FENCE_RESTRICTION)];
    for (size_t scope = 0; scope < SCOPES && scope <= widest; scope++)
        if (rt_unpack(argument, RT_FENCE_ACQUIRES))
            unite_as(order, &thread->history.before, thread->history.awaiting_fence[scope], plane);
    for (size_t scope = 0; scope < SCOPES && scope <= widest; scope++)
        if (rt_unpack(argument, RT_FENCE_RELEASES))
            unite_as(order, &thread->history.at_fence[scope], thread->history.before, plane);
}

static void fence_proxies(const struct order *order, uint32_t spaces, access_set *before) {
    size_t count = order->program->steps.count;
    for (size_t step = 0; before->of[PLANE_ORDERED] && step < count; step++) {
        bool is_shared = order->program->steps.items[step].access.flags & RT_ACCESS_SHARED;
        if (spaces & (is_shared ? RT_SPACE_SHARED : RT_SPACE_GLOBAL))
            add_in(order, &before->of[PLANE_FENCED], step, before->of[PLANE_ORDERED][step]);
    }
}

static void take_access(struct order *order, const struct step *step) {
    const struct program_site *site = site_of(order, step);
    uint32_t publishers = order->publication ? order->publication->event.lanes : 0;
    FOR_EACH_BIT (lane, publishers)
        publish(order, step, lane);
    order->publication = NULL;
    FOR_EACH_BIT (lane, step->access.lanes | publishers) {
        struct thread *thread = thread_of(order, step, lane);
        if ((site->site_flags & RT_SITE_TRANSFER) && site->operation == RT_OP_STORE)
            merge_history(order, round_of(order, step->first_round), &thread->history);
        if (site->site_flags & RT_SITE_TRANSFER)
            add(order, &round_of(order, step->last_round)->before, index_of(order, step),
                1U << lane);
        else if (site->operation == RT_OP_ASYNC_COPY || (site->site_flags & RT_SITE_MATRIX))
            PUSH(thread->started) = (struct group_member){index_of(order, step), 0};
        else
            add(order, &thread->history.before, index_of(order, step),
                step->access.lanes & 1U << lane);
        if (site->scope && (site->flags & RT_ACCESS_READ) && !step->is_implied) {
            thread->last_read = step;
            thread->last_flag = flag_of(order, step, lane);
        }
    }
}

static void take_group_event(struct order *order, const struct step *step, unsigned lane) {
    struct thread *thread = thread_of(order, step, lane);
    enum rt_event_kind kind = step->event.kind;
    bool is_for_matrices = kind == RT_EVENT_COMMIT_MATRICES || kind == RT_EVENT_AWAIT_MATRICES;
    FOR_EACH (member, thread->started) {
        const struct step *access = &order->program->steps.items[member->step];
        uint32_t site_flags = site_of(order, access)->site_flags;
        if (is_for_matrices != !!(site_flags & RT_SITE_MATRIX) || (site_flags & RT_SITE_BULK_GROUP))
            continue;
        if (kind == RT_EVENT_COMMIT_COPIES || kind == RT_EVENT_COMMIT_MATRICES)
            member->commits++;
        else if (kind == RT_EVENT_MBARRIER)
            add(order, &round_of(order, step->last_round)->before, member->step, 1U << lane);
        else if (member->commits > step->event.argument)
            add(order, &thread->history.before, member->step,
                is_for_matrices ? UINT32_MAX : 1U << lane);
    }
}

static void take_bulk_event(struct order *order, const struct step *step, unsigned lane) {
    struct thread *thread = thread_of(order, step, lane);
    uint32_t argument = step->event.argument;
    FOR_EACH (member, thread->started) {
        const struct program_site *site =
            site_of(order, &order->program->steps.items[member->step]);
        if (!(site->site_flags & RT_SITE_BULK_GROUP))
            continue;
        if (step->event.kind == RT_EVENT_COMMIT_BULK)
            member->commits++;
        else if (member->commits > rt_unpack(argument, RT_BULK_GROUPS_LEFT) &&
                 !(rt_unpack(argument, RT_BULK_READS_ONLY) && (site->flags & RT_ACCESS_WRITE)))
            add(order, &thread->history.before, member->step, 1U << lane);
    }
}

/* Into which an arrival or a wait passes what it cannot pass in full. */
static enum plane plane_of(const struct order *order, const struct step *step) {
    const struct program_site *site = &order->program->sites[step->event.site];
    if (site->site_flags & RT_SITE_RELAXED)
        return PLANE_ISSUED;
    return site->scope == RT_SCOPE_BLOCK && order->program->cluster > 1 ? PLANE_NARROW
                                                                        : PLANE_ORDERED;
}

static void arrive(struct order *order, const struct step *step, const struct thread *thread,
                   bool is_from_afar) {
    struct history *round = round_of(order, step->last_round);
    access_set *in_full = is_from_afar ? &round->from_afar : &round->before;
    enum plane plane = plane_of(order, step);
    if (plane == PLANE_ISSUED || (plane == PLANE_NARROW && is_from_afar)) {
        unite_as(order, &round->before, thread->history.before, plane);
        unite(order, in_full,
              thread->history.at_fence[is_from_afar ? RT_SCOPE_CLUSTER : RT_SCOPE_BLOCK]);
        return;
    }
    struct history fences = thread->history;
    fences.before = (access_set){0};
    merge_history(order, round, &fences);
    unite(order, in_full, thread->history.before);
}

static void end_wait(struct order *order, const struct step *step, struct thread *thread,
                     enum plane plane) {
    struct history *history = &thread->history;
    plane = order->leniency == ALL_ACQUIRE ? PLANE_ORDERED : plane;
    for (uint32_t number = step->first_round; number && number <= step->last_round; number++) {
        const struct history *round = round_of(order, number);
        if (plane == PLANE_ISSUED) {
            unite_as(order, &history->before, round->before, plane);
            unite(order, &history->awaiting_fence[RT_SCOPE_BLOCK], round->before);
        } else {
            merge_history(order, history, round);
        }
        unite_as(order, &history->before, round->from_afar, plane);
        unite(order, &history->awaiting_fence[RT_SCOPE_CLUSTER], round->from_afar);
    }
}

static void take_mbarrier_event(struct order *order, const struct step *step, unsigned lane) {
    struct thread *thread = thread_of(order, step, lane);
    uint64_t action = rt_unpack(step->event.argument, RT_MBARRIER_ACTION);
    uint64_t address = rt_unpack(step->event.operands[1], RT_MBARRIER_ADDRESS);
    if (action == RT_MBARRIER_ARRIVE)
        arrive(order, step, thread, owner_of(order->program, step, address) != step->block);
    else if (action == RT_MBARRIER_TRANSFER)
        unite_as(order, &round_of(order, step->last_round)->before, thread->history.before,
                 PLANE_ISSUED);
    else if (action == RT_MBARRIER_TRACK_COPIES)
        take_group_event(order, step, lane);
    else if (action == RT_MBARRIER_WAIT)
        end_wait(order, step, thread, plane_of(order, step));
}

static void count_exited_as_arrived(struct order *order, const struct step *step) {
    for (uint32_t block = 0; block < PROGRAM_BLOCKS; block++)
        for (size_t i = 0; are_in_one_cluster(order->program, block, step->block) && i < THREADS;
             i++)
            if (order->threads[block][i].has_exited)
                merge_history(order, round_of(order, step->last_round),
                              &order->threads[block][i].history);
}

static void take_event(struct order *order, const struct step *step, unsigned lane) {
    struct thread *thread = thread_of(order, step, lane);
    switch (step->event.kind) {
    case RT_EVENT_EXIT:
        thread->has_exited = true;
        break;
    case RT_EVENT_COMMIT_COPIES:
    case RT_EVENT_AWAIT_COPIES:
    case RT_EVENT_COMMIT_MATRICES:
    case RT_EVENT_AWAIT_MATRICES:
        take_group_event(order, step, lane);
        break;
    case RT_EVENT_COMMIT_BULK:
    case RT_EVENT_AWAIT_BULK:
        take_bulk_event(order, step, lane);
        break;
    case RT_EVENT_PROXY_FENCE:
        fence_proxies(order, step->event.argument, &thread->history.before);
        break;
    case RT_EVENT_FENCE:
        fence(order, step->event.argument, thread);
        break;
    case RT_EVENT_PUBLISH:
        order->publication = step;
        break;
    case RT_EVENT_OBSERVE:
        observe(order, step, thread);
        break;
    case RT_EVENT_ARRIVE:
    case RT_EVENT_CLUSTER_ARRIVE:
        arrive(order, step, thread,
               order->program->cluster > 1 && plane_of(order, step) != PLANE_ORDERED);
        break;
    case RT_EVENT_CLUSTER_WAIT:
        end_wait(order, step, thread, PLANE_ORDERED);
        break;
    case RT_EVENT_MBARRIER:
        take_mbarrier_event(order, step, lane);
        break;
    case RT_EVENT_SIGNAL:
        FOR_EACH_BIT (id, step->event.argument)
            merge_history(order, &order->signalled[step->block][id], &thread->history);
        break;
    case RT_EVENT_RESUME:
        merge_history(order, &thread->history,
                      &order->signalled[step->block][step->event.argument]);
        break;
    default:
        break;
    }
}

static bool has_learnt_of(const struct order *order, const struct step *join, uint32_t warp) {
    for (unsigned lane = 0; lane < RT_WARP_LANES; lane++)
        if (holds(order, order->threads[join->block][warp * RT_WARP_LANES + lane].history.before,
                  join, 0, 1U << PLANE_ORDERED | 1U << PLANE_NARROW | 1U << PLANE_ISSUED))
            return true;
    return false;
}

/* A warp that need not come after the barrier's last join could have taken part in that one. */
static void find_ambiguity(struct order *order, const struct step *step) {
    const struct step *last = step;
    while (--last >= order->program->steps.items)
        if (last->barrier == step->barrier && last->block == step->block)
            break;
    for (uint32_t warp = 0; last >= order->program->steps.items && warp < PROGRAM_WARPS; warp++)
        if (step->joined[warp] && !has_learnt_of(order, last, warp))
            order->is_ambiguous[index_of(order, last)] =
                order->is_ambiguous[index_of(order, step)] = true;
}

static void join_warps(struct order *order, const struct step *step, uint32_t warps) {
    struct history joined = {0};
    for (uint32_t round = step->first_round; round && round <= step->last_round; round++)
        merge_history(order, &joined, round_of(order, round));
    add(order, &joined.before, index_of(order, step), 1);
    FOR_EACH_BIT (warp, warps)
        FOR_EACH_BIT (lane, step->joined[warp])
            merge_history(order, &joined,
                          &order->threads[step->block][warp * RT_WARP_LANES + lane].history);
    FOR_EACH_BIT (warp, warps)
        FOR_EACH_BIT (lane, step->joined[warp])
            merge_history(order, &order->threads[step->block][warp * RT_WARP_LANES + lane].history,
                          &joined);
    free_history(&joined);
}

static void take_join(struct order *order, const struct step *step) {
    if (step->barrier && !order->knows_ambiguous)
        find_ambiguity(order, step);
    if (order->knows_ambiguous && order->is_ambiguous[index_of(order, step)])
        for (uint32_t warp = 0; warp < PROGRAM_WARPS; warp++)
            join_warps(order, step, 1U << warp);
    else
        join_warps(order, step, (1U << PROGRAM_WARPS) - 1);
}

void order_take(struct order *order, const struct step *step) {
    if (step->kind == STEP_ACCESS) {
        take_access(order, step);
    } else if (step->kind == STEP_JOIN) {
        take_join(order, step);
    } else {
        if (step->event.kind == RT_EVENT_CLUSTER_ARRIVE)
            count_exited_as_arrived(order, step);
        /* A warp arrives at a barrier as a whole, with its lanes that have exited. */
        FOR_EACH_BIT (lane, step->event.kind == RT_EVENT_ARRIVE ? UINT32_MAX : step->event.lanes)
            take_event(order, step, lane);
    }
}
