#include "tests/support/oracle.h"

#include "tests/support/oracle_order.h"

#include <string.h>

struct lane_access {
    const struct step *step;
    unsigned lane;
    const struct program_site *site;
};

struct byte_history {
    VECTOR(struct lane_access) accesses;
};

struct oracle {
    const struct program *program;
    struct verdict *verdict;
    struct order *order;
    struct byte_history shared[PROGRAM_BLOCKS][PROGRAM_BYTES], global[PROGRAM_BYTES];
    uint32_t barrier_lines; /* Of those now at barrier 0. */
};

static bool writes(const struct program_site *site) {
    return site->flags & RT_ACCESS_WRITE;
}

static uint32_t party_of(const struct program_site *site) {
    return 2 * site->line + writes(site);
}

static enum severity severity_of(const struct program_site *a, const struct program_site *b,
                                 enum reach reach, enum rt_scope needed) {
    enum rt_scope narrower = a->scope < b->scope ? a->scope : b->scope;
    bool covered = narrower >= needed;
    bool both_volatile =
        narrower == RT_SCOPE_SYSTEM && a->operation != RT_OP_ATOMIC && b->operation != RT_OP_ATOMIC;
    if ((!writes(a) && !writes(b)) ||
        (reach == REACH_WARP && ((a->site_flags | b->site_flags) & RT_SITE_WARP_WIDE)))
        return SEVERITY_NONE;
    if (both_volatile)
        return reach == REACH_WARP ? SEVERITY_WARNING : SEVERITY_INFO;
    if (covered)
        return SEVERITY_NONE;
    if (reach == REACH_WARP)
        return SEVERITY_WARNING;
    bool has_store = a->operation == RT_OP_STORE || b->operation == RT_OP_STORE;
    return has_store && ((a->site_flags | b->site_flags) & RT_SITE_POLLED) ? SEVERITY_INFO
                                                                           : SEVERITY_ERROR;
}

static struct oracle_row *note(struct oracle *oracle, enum rt_space space,
                               const uint32_t parties[2], enum reach reach, enum severity severity,
                               uint32_t block) {
    bool swap = parties[0] > parties[1];
    struct oracle_row *row = &oracle->verdict->rows[space][parties[swap]][parties[!swap]];
    if (severity > row->severities[reach])
        row->severities[reach] = severity;
    if (severity != SEVERITY_NONE && reach != REACH_GRID)
        row->blocks |= 1U << block;
    return row;
}

static bool is_ordered(const struct oracle *oracle, const struct lane_access *past,
                       const struct lane_access *now) {
    return order_precedes(oracle->order, past->step, past->lane, now->step, now->lane);
}

/* It does not yet happen before even its own thread. A transfer is pending for all who do not. */
static bool is_pending(const struct oracle *oracle, const struct lane_access *past,
                       const struct lane_access *now) {
    return past->step != now->step &&
           ((past->site->site_flags & RT_SITE_TRANSFER) ||
            !order_precedes(oracle->order, past->step, past->lane, past->step, past->lane));
}

static struct byte_history *history_of(struct oracle *oracle, const struct step *step,
                                       uint64_t address) {
    return step->access.flags & RT_ACCESS_SHARED
               ? &oracle->shared[owner_of(oracle->program, step, address)]
                                [rt_unpack(address, RT_SHARED_OFFSET)]
               : &oracle->global[(address - PROGRAM_GLOBAL_BASE) % PROGRAM_BYTES];
}

static enum reach reach_between(const struct step *a, const struct step *b) {
    return a->block != b->block ? REACH_GRID : a->warp != b->warp ? REACH_BLOCK : REACH_WARP;
}

/* Of two accesses that are ordered. */
static void judge_proxies(struct oracle *oracle, const struct lane_access *past,
                          const struct lane_access *now) {
    if (!(now->site->site_flags & RT_SITE_ASYNC_PROXY) || !writes(past->site) ||
        past->site->operation == RT_OP_ASYNC_COPY ||
        order_is_fenced(oracle->order, past->step, past->lane, now->step, now->lane))
        return;
    struct oracle_row *row =
        note(oracle, now->site->flags & RT_ACCESS_SHARED ? RT_SPACE_SHARED : RT_SPACE_GLOBAL,
             (const uint32_t[]){party_of(past->site), party_of(now->site)},
             reach_between(past->step, now->step), SEVERITY_WARNING, now->step->block);
    row->lacks_proxy_fence = true;
}

static void judge_pair(struct oracle *oracle, const struct lane_access *past,
                       const struct lane_access *now) {
    bool shared = now->site->flags & RT_ACCESS_SHARED;
    uint32_t block = now->step->block;
    enum reach reach = reach_between(past->step, now->step);
    enum rt_scope needed = reach != REACH_GRID || shared ? RT_SCOPE_BLOCK
                           : are_in_one_cluster(oracle->program, past->step->block, block)
                               ? RT_SCOPE_CLUSTER
                               : RT_SCOPE_DEVICE;
    bool is_async = reach == REACH_WARP && is_pending(oracle, past, now);
    note(oracle, shared ? RT_SPACE_SHARED : RT_SPACE_GLOBAL,
         (const uint32_t[]){party_of(past->site), party_of(now->site)}, reach,
         severity_of(past->site, now->site, is_async ? REACH_BLOCK : reach, needed), block);
}

static void access_byte(struct oracle *oracle, struct lane_access now, uint64_t address) {
    struct byte_history *history = history_of(oracle, now.step, address);
    FOR_EACH (past, history->accesses)
        if (is_ordered(oracle, past, &now))
            judge_proxies(oracle, past, &now);
        else
            judge_pair(oracle, past, &now);
    PUSH(history->accesses) = now;
}

static void judge_shared_byte(struct oracle *oracle, const struct lane_access *now,
                              uint64_t address) {
    uint32_t party = 1U << party_of(now->site);
    uint32_t owned = oracle->program->shared_bytes;
    if (owned && rt_unpack(address, RT_SHARED_OFFSET) >= owned)
        oracle->verdict->out_of_bounds |= party;
    bool is_written = false;
    FOR_EACH (past, history_of(oracle, now->step, address)->accesses)
        is_written |= writes(past->site) && is_ordered(oracle, past, now);
    if (!is_written && (now->site->flags & RT_ACCESS_READ))
        oracle->verdict->not_written_before |= 1U << 2 * now->site->line;
}

static bool is_ever_written(const struct byte_history *history) {
    FOR_EACH (access, history->accesses)
        if (writes(access->site))
            return true;
    return false;
}

/* It looks at the first word of each plain load. */
static void find_never_written(struct oracle *oracle, const struct step *step) {
    const struct program_site *site = &oracle->program->sites[step->access.site];
    if (site->flags != (RT_ACCESS_READ | RT_ACCESS_SHARED) || site->scope != RT_SCOPE_WEAK ||
        (site->site_flags & RT_SITE_MATRIX))
        return;
    FOR_EACH_BIT (lane, step->access.lanes) {
        bool is_excused = false;
        FOR_EACH_BIT (byte, site->byte_mask & 0xfU << __builtin_ctz(site->byte_mask)) {
            uint64_t address = step->access.addresses[lane] + byte;
            is_excused |= address >= oracle->program->shared_bytes ||
                          is_ever_written(history_of(oracle, step, address));
        }
        oracle->verdict->never_written |= (uint32_t)!is_excused << party_of(site);
    }
}

static void run_event(struct oracle *oracle, const struct step *step) {
    const struct warp_event *event = &step->event;
    if (event->kind == RT_EVENT_BARRIER && event->argument == 0)
        oracle->barrier_lines |= 1U << oracle->program->sites[event->site].line;
}

static void run_access(struct oracle *oracle, const struct step *step) {
    const struct program_site *site = &oracle->program->sites[step->access.site];
    FOR_EACH_BIT (lane, step->access.lanes) {
        struct lane_access access = {step, lane, site};
        FOR_EACH_BIT (byte, site->flags & RT_ACCESS_SHARED ? step->access.byte_mask : 0)
            judge_shared_byte(oracle, &access, step->access.addresses[lane] + byte);
        FOR_EACH_BIT (byte, step->access.byte_mask)
            access_byte(oracle, access, step->access.addresses[lane] + byte);
    }
}

static void run_join(struct oracle *oracle, const struct step *step) {
    FOR_EACH_BIT (a, oracle->barrier_lines)
        FOR_EACH_BIT (b, oracle->barrier_lines & ((1U << a) - 1))
            note(oracle, RT_SPACE_NONE, (const uint32_t[]){2 * a, 2 * b}, REACH_BLOCK,
                 SEVERITY_ERROR, step->block);
    oracle->barrier_lines = 0;
}

void oracle_judge(const struct program *program, bool always_acquires, struct verdict *verdict) {
    struct oracle *oracle = zeroed(1, sizeof *oracle);
    oracle->program = program;
    oracle->order = order_create(program, always_acquires);
    oracle->verdict = memset(verdict, 0, sizeof *verdict);
    FOR_EACH (step, program->steps) {
        if (step->kind == STEP_ACCESS)
            run_access(oracle, step);
        else if (step->kind == STEP_JOIN)
            run_join(oracle, step);
        else
            run_event(oracle, step);
        order_take(oracle->order, step);
    }
    FOR_EACH (step, program->steps)
        if (step->kind == STEP_ACCESS)
            find_never_written(oracle, step);
    for (size_t byte = 0; byte < PROGRAM_BYTES; byte++) {
        free(oracle->global[byte].accesses.items);
        for (size_t block = 0; block < PROGRAM_BLOCKS; block++)
            free(oracle->shared[block][byte].accesses.items);
    }
    order_free(oracle->order);
    free(oracle);
}

bool oracle_confirms(const struct program *program, enum rt_space space, uint64_t address,
                     uint32_t party, const struct side *side) {
    uint32_t lane = side->thread % 32;
    FOR_EACH (step, program->steps) {
        const struct warp_access *access = &step->access;
        uint64_t start = access->addresses[lane];
        uint64_t byte =
            address - (space == RT_SPACE_SHARED ? rt_unpack(start, RT_SHARED_OFFSET) : start);
        if (step->kind == STEP_ACCESS && step->block == side->block &&
            step->warp == side->thread / 32 && (access->lanes >> lane & 1) &&
            party_of(&program->sites[access->site]) == party &&
            !(access->flags & RT_ACCESS_SHARED) == (space == RT_SPACE_GLOBAL) && byte < 16 &&
            (access->byte_mask >> byte & 1))
            return true;
    }
    return false;
}
