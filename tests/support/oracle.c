#include "tests/support/oracle.h"

#include "tests/support/oracle_order.h"

#include <string.h>

struct lane_access {
    const struct step *step;
    unsigned lane;
    const struct program_site *site;
    bool precedes_transfer;   /* A transfer of the byte was issued after it. */
    bool races_with_transfer; /* With an earlier one. */
};

struct byte_history {
    VECTOR(struct lane_access) accesses;
};

struct oracle {
    const struct program *program;
    struct verdict *verdict;
    struct order *order;
    struct order *volatile_order; /* Volatile data needs no acquire after a counter. */
    struct byte_history shared[PROGRAM_BLOCKS][PROGRAM_BYTES], global[PROGRAM_BYTES];
    uint32_t barrier_lines; /* Of those now at barrier 0. */
};

static bool writes(const struct program_site *site) {
    return site->flags & RT_ACCESS_WRITE;
}

static uint32_t party_of(const struct program_site *site) {
    return 2 * site->line + writes(site);
}

static bool covers(const struct program_site *site, enum rt_scope needed) {
    return (site->scope >= needed || (site->site_flags & RT_SITE_POLLED)) &&
           site->operation != RT_OP_MBARRIER;
}

static bool is_volatile(const struct program_site *site) {
    return site->scope == RT_SCOPE_SYSTEM && site->operation != RT_OP_ATOMIC &&
           !(site->site_flags & RT_SITE_NOT_VOLATILE);
}

static bool differ_in_size(const struct program_site *a, const struct program_site *b) {
    uint64_t left = rt_unpack(a->site_flags, RT_SITE_SCALAR);
    uint64_t right = rt_unpack(b->site_flags, RT_SITE_SCALAR);
    return left && right && left != right;
}

/* Of two strong accesses, one of which writes. */
static bool is_volatile_data(const struct program_site *a, const struct program_site *b) {
    const struct program_site *load = writes(a) ? b : a;
    const struct program_site *write = writes(a) ? a : b;
    bool are_volatile = is_volatile(a) && is_volatile(b);
    if (writes(load))
        return are_volatile && ((a->site_flags | b->site_flags) & RT_SITE_DATA);
    if (load->site_flags & RT_SITE_DATA)
        return are_volatile ||
               ((load->site_flags & RT_SITE_VOLATILE) && (write->site_flags & RT_SITE_NO_RESULT));
    return are_volatile && (load->site_flags & RT_SITE_TESTED) &&
           (write->site_flags & RT_SITE_DATA);
}

static enum severity severity_of(const struct program_site *a, const struct program_site *b,
                                 enum reach reach, enum rt_scope needed) {
    bool are_inits =
        a->operation == RT_OP_MBARRIER && b->operation == RT_OP_MBARRIER && writes(a) && writes(b);
    if ((!writes(a) && !writes(b)) || are_inits ||
        (reach == REACH_WARP && ((a->site_flags | b->site_flags) & RT_SITE_WARP_WIDE)))
        return SEVERITY_NONE;
    if (is_volatile(a) && is_volatile(b))
        return reach == REACH_WARP || is_volatile_data(a, b) ? SEVERITY_WARNING : SEVERITY_INFO;
    if (covers(a, needed) && covers(b, needed))
        return is_volatile_data(a, b) || differ_in_size(a, b) ? SEVERITY_WARNING : SEVERITY_NONE;
    if (reach == REACH_WARP)
        return SEVERITY_WARNING;
    bool has_store = a->operation == RT_OP_STORE || b->operation == RT_OP_STORE;
    return has_store && ((a->site_flags | b->site_flags) & RT_SITE_POLLED) ? SEVERITY_INFO
                                                                           : SEVERITY_ERROR;
}

static bool is_harmless(const struct program_site *a, const struct program_site *b,
                        enum reach reach) {
    uint64_t uniformity = a->value == b->value ? rt_unpack(a->value, RT_VALUE_UNIFORMITY) : 0;
    return ((a->site_flags | b->site_flags) & RT_SITE_DISCARDED) ||
           uniformity == RT_UNIFORM_IN_LAUNCH ||
           (uniformity == RT_UNIFORM_IN_BLOCK && reach != REACH_GRID);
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
    return order_precedes(oracle->order, past->step, past->lane, now->step, now->lane, 0);
}

/* It does not yet happen before even its own thread. A transfer is pending for all who do not. */
static bool is_pending(const struct oracle *oracle, const struct lane_access *past,
                       const struct lane_access *now) {
    return past->step != now->step &&
           ((past->site->site_flags & RT_SITE_TRANSFER) ||
            !order_precedes(oracle->order, past->step, past->lane, past->step, past->lane, 0));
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
        past->site->operation == RT_OP_ASYNC_COPY || past->site->operation == RT_OP_MBARRIER ||
        order_is_fenced(oracle->order, past->step, past->lane, now->step, now->lane))
        return;
    struct oracle_row *row =
        note(oracle, now->site->flags & RT_ACCESS_SHARED ? RT_SPACE_SHARED : RT_SPACE_GLOBAL,
             (const uint32_t[]){party_of(past->site), party_of(now->site)},
             reach_between(past->step, now->step), SEVERITY_WARNING, now->step->block);
    row->lacks_proxy_fence = true;
}

static void judge_coherence(struct oracle *oracle, const struct lane_access *past,
                            const struct lane_access *now) {
    if ((now->site->site_flags & RT_SITE_NON_COHERENT) && writes(past->site))
        note(oracle, RT_SPACE_GLOBAL, (const uint32_t[]){party_of(past->site), party_of(now->site)},
             reach_between(past->step, now->step), SEVERITY_WARNING, now->step->block)
            ->is_non_coherent = true;
}

/* `planes` may order the two after all. */
static void judge_pair(struct oracle *oracle, const struct lane_access *past,
                       const struct lane_access *now, unsigned planes) {
    bool shared = now->site->flags & RT_ACCESS_SHARED;
    uint32_t block = now->step->block;
    enum reach reach = reach_between(past->step, now->step);
    enum rt_scope needed = reach != REACH_GRID ? RT_SCOPE_BLOCK
                           : are_in_one_cluster(oracle->program, past->step->block, block)
                               ? RT_SCOPE_CLUSTER
                               : RT_SCOPE_DEVICE;
    bool needs_no_acquire = reach != REACH_WARP && covers(past->site, needed) &&
                            covers(now->site, needed) && is_volatile_data(past->site, now->site);
    if (order_precedes(needs_no_acquire ? oracle->volatile_order : oracle->order, past->step,
                       past->lane, now->step, now->lane, planes))
        return;
    bool is_async = reach == REACH_WARP && is_pending(oracle, past, now);
    enum severity severity =
        severity_of(past->site, now->site, is_async ? REACH_BLOCK : reach, needed);
    note(oracle, shared ? RT_SPACE_SHARED : RT_SPACE_GLOBAL,
         (const uint32_t[]){party_of(past->site), party_of(now->site)}, reach,
         severity && is_harmless(past->site, now->site, reach) ? SEVERITY_INFO : severity, block);
}

static struct oracle_row *row_of_pair(struct oracle *oracle, const struct lane_access *past,
                                      const struct lane_access *now) {
    return note(oracle, now->site->flags & RT_ACCESS_SHARED ? RT_SPACE_SHARED : RT_SPACE_GLOBAL,
                (const uint32_t[]){party_of(past->site), party_of(now->site)},
                reach_between(past->step, now->step), SEVERITY_NONE, now->step->block);
}

static void access_byte(struct oracle *oracle, struct lane_access now, uint64_t address) {
    struct byte_history *history = history_of(oracle, now.step, address);
    unsigned planes = writes(now.site) ? 1U << PLANE_NARROW : 0;
    bool has_transfer = false;
    for (size_t i = history->accesses.count; i-- > 0;) {
        struct lane_access *past = &history->accesses.items[i];
        if (is_ordered(oracle, past, &now)) {
            judge_proxies(oracle, past, &now);
            judge_coherence(oracle, past, &now);
        } else {
            judge_pair(oracle, past, &now, planes | (has_transfer ? 1U << PLANE_ISSUED : 0));
            if (has_transfer && !past->precedes_transfer)
                row_of_pair(oracle, past, &now)->may_show_past_transfer = true;
            if (past->races_with_transfer &&
                order_precedes(oracle->order, past->step, past->lane, now.step, now.lane,
                               planes | 1U << PLANE_ISSUED))
                row_of_pair(oracle, past, &now)->may_hide_behind_transfer = true;
            now.races_with_transfer |= (past->site->site_flags & RT_SITE_TRANSFER) &&
                                       (writes(past->site) || writes(now.site));
        }
        /* What was issued before a transfer of this byte comes before the transfer's end. */
        has_transfer |= past->site->site_flags & RT_SITE_TRANSFER;
        past->precedes_transfer |= (now.site->site_flags & RT_SITE_TRANSFER) &&
                                   order_precedes(oracle->order, past->step, past->lane, now.step,
                                                  now.lane, planes | 1U << PLANE_ISSUED);
    }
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

static void judge_exit(struct oracle *oracle, uint32_t block, const struct byte_history *history) {
    FOR_EACH (past, history->accesses) {
        bool is_source = !writes(past->site) && (past->site->site_flags & RT_SITE_BULK_GROUP);
        if ((past->step->block == block && !is_source) ||
            order_precedes_exit(oracle->order, past->step, past->lane, block))
            continue;
        oracle->verdict->outlast_exit |= 1U << party_of(past->site);
        oracle->verdict->outlast_with_value |= (uint32_t)is_ever_written(history)
                                               << party_of(past->site);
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

static bool may_acquire_by_counter(const struct program *program) {
    FOR_EACH (step, program->steps)
        if (step->event.kind == RT_EVENT_OBSERVE && step > program->steps.items &&
            program->sites[step[-1].access.site].operation == RT_OP_ATOMIC &&
            program->sites[step[-1].access.site].site_flags)
            return true;
    return false;
}

void oracle_judge(const struct program *program, bool always_acquires, struct verdict *verdict) {
    struct oracle *oracle = zeroed(1, sizeof *oracle);
    oracle->program = program;
    oracle->order = order_create(program, always_acquires ? ALL_ACQUIRE : AS_WRITTEN);
    bool is_apart = !always_acquires && may_acquire_by_counter(program);
    oracle->volatile_order = is_apart ? order_create(program, COUNTERS_ACQUIRE) : oracle->order;
    oracle->verdict = memset(verdict, 0, sizeof *verdict);
    FOR_EACH (step, program->steps) {
        if (step->kind == STEP_ACCESS)
            run_access(oracle, step);
        else if (step->kind == STEP_JOIN)
            run_join(oracle, step);
        else
            run_event(oracle, step);
        order_take(oracle->order, step);
        if (is_apart)
            order_take(oracle->volatile_order, step);
    }
    FOR_EACH (step, program->steps)
        if (step->kind == STEP_ACCESS)
            find_never_written(oracle, step);
    for (size_t byte = 0; byte < PROGRAM_BYTES; byte++) {
        free(oracle->global[byte].accesses.items);
        for (size_t block = 0; block < PROGRAM_BLOCKS; block++) {
            judge_exit(oracle, (uint32_t)block, &oracle->shared[block][byte]);
            free(oracle->shared[block][byte].accesses.items);
        }
    }
    order_free(oracle->order);
    if (is_apart)
        order_free(oracle->volatile_order);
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
