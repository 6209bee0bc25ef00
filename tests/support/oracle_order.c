#include "tests/support/oracle_order.h"

enum {
    THREADS = PROGRAM_WARPS * RT_WARP_LANES,
    BARRIERS = 16,
    SCOPES = RT_SCOPE_DEVICE + 1,
    PLACES_PER_STEP = 2,
};

/* For each step, the lanes whose accesses it holds; then for each step again, those whose accesses
 * it holds with a proxy fence after them. NULL while it is empty. */
typedef uint32_t *access_set;

struct group_member {
    size_t step;
    uint32_t commits;
};

/* All of it passes through barriers. */
struct history {
    access_set before, at_fence[SCOPES], awaiting_fence[SCOPES];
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
    bool always_acquires;
    struct thread threads[PROGRAM_BLOCKS][THREADS];
    VECTOR(struct history) rounds;
    struct history signalled[PROGRAM_BLOCKS][BARRIERS];
    VECTOR(struct release) releases;
    const struct step *publication;
};

struct order *order_create(const struct program *program, bool always_acquires) {
    struct order *order = zeroed(1, sizeof *order);
    order->program = program;
    order->always_acquires = always_acquires;
    return order;
}

static void free_history(const struct history *history) {
    free(history->before);
    for (size_t scope = 0; scope < SCOPES; scope++) {
        free(history->at_fence[scope]);
        free(history->awaiting_fence[scope]);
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
        free(release->accesses);
    RELEASE(order->rounds);
    RELEASE(order->releases);
    free(order);
}

static size_t index_of(const struct order *order, const struct step *step) {
    return (size_t)(step - order->program->steps.items);
}

static size_t place_count(const struct order *order) {
    return PLACES_PER_STEP * order->program->steps.count;
}

static void add(const struct order *order, access_set *set, size_t step, uint32_t lanes) {
    *set = *set ? *set : zeroed(place_count(order), sizeof **set);
    (*set)[step] |= lanes;
}

static void unite(const struct order *order, access_set *set, const uint32_t *more) {
    for (size_t step = 0; more && step < place_count(order); step++)
        if (more[step])
            add(order, set, step, more[step]);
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

static bool is_before_lane(const struct order *order, size_t place, unsigned lane,
                           const struct step *later, unsigned later_lane) {
    bool is_warp_wide = site_of(order, later)->site_flags & RT_SITE_WARP_WIDE;
    FOR_EACH_BIT (any, is_warp_wide ? UINT32_MAX : 1U << later_lane) {
        const uint32_t *before =
            order->threads[later->block][later->warp * RT_WARP_LANES + any].history.before;
        if (before && (before[place] >> lane & 1))
            return true;
    }
    return false;
}

bool order_precedes(const struct order *order, const struct step *step, unsigned lane,
                    const struct step *later, unsigned later_lane) {
    return is_before_lane(order, index_of(order, step), lane, later, later_lane);
}

bool order_is_fenced(const struct order *order, const struct step *step, unsigned lane,
                     const struct step *later, unsigned later_lane) {
    return is_before_lane(order, order->program->steps.count + index_of(order, step), lane, later,
                          later_lane);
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
    enum rt_scope scope =
        step->access.flags & RT_ACCESS_SHARED ? RT_SCOPE_CLUSTER : site_of(order, step)->scope;
    return scope < RT_SCOPE_DEVICE ? scope : RT_SCOPE_DEVICE;
}

static void publish(struct order *order, const struct step *step, unsigned lane) {
    const struct thread *thread = thread_of(order, step, lane);
    struct release release = {flag_of(order, step, lane), step->block};
    for (release.scope = RT_SCOPE_BLOCK; release.scope <= scope_of(order, step); release.scope++) {
        release.accesses = NULL;
        unite(order, &release.accesses,
              order->publication->event.argument >= release.scope
                  ? thread->history.before
                  : thread->history.at_fence[release.scope]);
        PUSH(order->releases) = release;
    }
    release = (struct release){release.flag, step->block, scope_of(order, step), NULL, true};
    add(order, &release.accesses, index_of(order, step), step->access.lanes & 1U << lane);
    PUSH(order->releases) = release;
}

static void observe(struct order *order, const struct step *step, struct thread *thread) {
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
                  order->always_acquires || step->event.argument >= release->scope
                      ? &thread->history.before
                      : &thread->history.awaiting_fence[release->scope],
                  release->accesses);
    }
}

static void fence(const struct order *order, uint32_t argument, struct thread *thread) {
    uint64_t widest = rt_unpack(argument, RT_ORDER_SCOPE);
    for (size_t scope = 0; scope < SCOPES && scope <= widest; scope++)
        if (rt_unpack(argument, RT_FENCE_ACQUIRES))
            unite(order, &thread->history.before, thread->history.awaiting_fence[scope]);
    for (size_t scope = 0; scope < SCOPES && scope <= widest; scope++)
        if (rt_unpack(argument, RT_FENCE_RELEASES))
            unite(order, &thread->history.at_fence[scope], thread->history.before);
}

static void fence_proxies(const struct order *order, uint32_t spaces, uint32_t *before) {
    size_t count = order->program->steps.count;
    for (size_t step = 0; before && step < count; step++) {
        bool is_shared = order->program->steps.items[step].access.flags & RT_ACCESS_SHARED;
        if (spaces & (is_shared ? RT_SPACE_SHARED : RT_SPACE_GLOBAL))
            before[count + step] |= before[step];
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
        if (site->site_flags & RT_SITE_TRANSFER)
            add(order, &round_of(order, step->last_round)->before, index_of(order, step),
                1U << lane);
        else if (site->operation == RT_OP_ASYNC_COPY || (site->site_flags & RT_SITE_MATRIX))
            PUSH(thread->started) = (struct group_member){index_of(order, step), 0};
        else
            add(order, &thread->history.before, index_of(order, step),
                step->access.lanes & 1U << lane);
        if (site->scope && (site->flags & RT_ACCESS_READ)) {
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

static void get_rounds(struct order *order, const struct step *step, struct history *history) {
    for (uint32_t round = step->first_round; round && round <= step->last_round; round++)
        merge_history(order, history, round_of(order, round));
}

static void take_mbarrier_event(struct order *order, const struct step *step, unsigned lane) {
    struct thread *thread = thread_of(order, step, lane);
    uint64_t action = rt_unpack(step->event.argument, RT_MBARRIER_ACTION);
    if (action == RT_MBARRIER_ARRIVE || action == RT_MBARRIER_TRANSFER)
        merge_history(order, round_of(order, step->last_round), &thread->history);
    else if (action == RT_MBARRIER_TRACK_COPIES)
        take_group_event(order, step, lane);
    else if (action == RT_MBARRIER_WAIT)
        get_rounds(order, step, &thread->history);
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
        fence_proxies(order, step->event.argument, thread->history.before);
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
        merge_history(order, round_of(order, step->last_round), &thread->history);
        break;
    case RT_EVENT_CLUSTER_WAIT:
        get_rounds(order, step, &thread->history);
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

static void take_join(struct order *order, const struct step *step) {
    struct history joined = {0};
    get_rounds(order, step, &joined);
    for (uint32_t warp = 0; warp < PROGRAM_WARPS; warp++)
        FOR_EACH_BIT (lane, step->joined[warp])
            merge_history(order, &joined,
                          &order->threads[step->block][warp * RT_WARP_LANES + lane].history);
    for (uint32_t warp = 0; warp < PROGRAM_WARPS; warp++)
        FOR_EACH_BIT (lane, step->joined[warp])
            merge_history(order, &order->threads[step->block][warp * RT_WARP_LANES + lane].history,
                          &joined);
    free_history(&joined);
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
